import { lengthOf } from "../../data/column";
import { toFormula } from "../../design/formula";
import { TildefitError } from "../../errors";
import type { SmallSample } from "../../inference/absorbed/covariance";
import type { Arguments } from "../../language/arguments";
import { perRowArgument, scopeOf } from "../../language/model-call";
import { isVector } from "../../language/value";
import { optionsIn, readOptions, type NamedOption } from "../../models/options";
import { deparse } from "../../parser/deparse";
import { runSync } from "../../task";
import type { AbsorbedModel } from "./model";
import { covarianceOptions, smallSampleOptions, type CovarianceOptions } from "./options";
import { withCovariance } from "./other-covariance";

// fixest's ways of asking for a covariance, in a fit or afterwards.

/** A formula, the names of columns, or an expression with a value for each row, as the text of a formula. */
function clusterText(args: Arguments, parameter: string): string {
  const expr = args.required(parameter);
  if (expr.kind === "name" && args.environment.find(expr.name) === undefined) return `~${deparse(expr)}`;
  const value = args.value(parameter);
  if (value?.kind === "code") {
    const { response, right } = toFormula(value.expr);
    if (!response || deparse(response) === "cluster") return `~${deparse(right)}`;
    throw new TildefitError("unsupported", `There is no covariance ${deparse(response)}. Use "hetero", or clusters.`);
  }
  if (value?.kind === "text" && lengthOf(value) <= 4) return `~${args.texts(parameter).join(" + ").replace(/^~/, "")}`;
  if (value?.kind === "frame") return `~${value.names.map((_, j) => `${deparse(expr)}[[${j + 1}]]`).join(" + ")}`;
  const ways = expr.kind === "call" && expr.name === "list" ? expr.args : isVector(value) && [expr];
  return ways ? `~${ways.map((way) => deparse(way)).join(" + ")}` : args.refuse(parameter, "a formula, such as ~ firm");
}

const SMALL_SAMPLE = optionsIn(smallSampleOptions);
/** The names that older releases of fixest have for them. */
const OLDER = ["adj", "fixef.K", "fixef.force_exact", "cluster.adj", "cluster.df"];
export const SSC = [...SMALL_SAMPLE.map(({ rName }) => rName), ...OLDER].join(", ");

function smallSample(args: Arguments, parameter: string): SmallSample {
  const fields = args.fields(parameter, SSC);
  const entries = SMALL_SAMPLE.flatMap(({ name: key, rName, option }, i) => {
    const given = [rName, ...OLDER.slice(i, i + 1)].find((text) => fields.has(text));
    if (!given) return [];
    return [[key, option.form === "flag" ? fields.flag(given) : fields.text(given).replace(/^nested$/, "nonnested")]];
  });
  return Object.fromEntries(entries);
}

export const covarianceReaders = {
  vcov: (args: Arguments, parameter: string): string =>
    args.value(parameter)?.kind === "code" ? clusterText(args, parameter) : args.text(parameter),
  cluster: clusterText,
  ssc: smallSample,
};

export const COVARIANCE = "vcov, cluster, ssc, se";

/** The model that each summary is of. As in fixest, methods take either. */
export const summarised = new WeakMap<object, AbsorbedModel>();

export const modelOf = (args: Arguments, parameter: string): AbsorbedModel =>
  summarised.get(args.value(parameter) ?? {}) ?? (args.model(parameter) as AbsorbedModel);

/** The model of a method, with any covariance that the call asks for. */
export function modelIn(args: Arguments, parameter: string): AbsorbedModel {
  const model = modelOf(args, parameter);
  const valueOf = ({ name: key }: NamedOption): unknown => {
    const given = key === "vcov" && args.expr("se") ? "se" : key;
    const isGiven = key === "cluster" ? perRowArgument(args, key) : args.has(given);
    return isGiven ? covarianceReaders[key as keyof CovarianceOptions](args, given) : undefined;
  };
  const options = readOptions(covarianceOptions, valueOf, args.context);
  if (Object.keys(options).length === 0) return model;
  return runSync(withCovariance(model, options, args.context, model.request?.scope ?? scopeOf(args.environment)));
}
