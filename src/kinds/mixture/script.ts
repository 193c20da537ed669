import { DataFrame } from "../../data/frame";
import { TildefitError } from "../../errors";
import type { Arguments } from "../../language/arguments";
import { builtin, type Builtin, type Builtins } from "../../language/builtin";
import { familyOf } from "../../language/builtins/families";
import { newRows, optionsOf } from "../../language/builtins/methods";
import { labelledMatrix } from "../../language/convert";
import type { ScriptKind } from "../../language/model-function";
import { bare, integerValue, itemsOf, matrixValue, numberValue, type Value } from "../../language/value";
import { checkLimit } from "../../limits";
import { deparse } from "../../parser/deparse";
import { didYouMean } from "../../suggest";
import { glmScript } from "../glm/script";
import { mixtureKind } from ".";
import { componentNames } from "./estimates";
import type { MixtureStart } from "./given-start";
import { mixture } from "./mixture";
import { MixtureModel } from "./model";

const OPTIONS = ["k", "shared", "group", "concomitant", "seed"];

/** Names of parameters, a formula, or a list of both. */
function sharedOf(args: Arguments): string[] {
  const value = args.value("shared");
  return (value?.kind === "list" ? itemsOf(value) : [value]).map(bare).flatMap((item) => {
    if (item?.kind === "code") return deparse(item.expr);
    return item?.kind === "text"
      ? item.values.map(String)
      : args.refuse("shared", "names of parameters, or a formula such as ~ x");
  });
}

function mixtureFamily(args: Arguments): Value {
  const stray = args.rest.find(({ name }) => name !== undefined && name !== "family");
  if (stray?.name) {
    const message = `mixture() has no argument "${stray.name}".${didYouMean(stray.name, OPTIONS)}`;
    throw new TildefitError("unknown-argument", message, { at: stray.expr.at });
  }
  const given = args.restValues();
  // As in mixture(gaussian, 3), numbers after the family are k.
  const last = given.at(-1);
  const k =
    !args.has("k") && given.length === 2 && last?.kind === "number"
      ? (given.pop(), last.values)
      : args.optional("k", "numbers");
  for (const size of k ?? []) checkLimit(args.context.limits, "components", size || 0, "components");
  const families = given.flatMap((value) => (value?.kind === "list" ? itemsOf(value) : [value]));
  const family = mixture(
    families.map((value) => familyOf(value, args)),
    {
      k: k && [...k],
      shared: args.has("shared") ? sharedOf(args) : undefined,
      group: args.has("group") ? deparse(args.formula("group")) : undefined,
      concomitant: args.has("concomitant") ? deparse(args.formula("concomitant")) : undefined,
      seed: args.optional("seed", "number"),
    },
  );
  return { kind: "family", family };
}

function startOf(args: Arguments): MixtureStart {
  const start = args.fields("start", "prior, parameters");
  const isMatrix = start.value("parameters")?.kind === "matrix";
  const parameters = isMatrix ? labelledMatrix(start.matrix("parameters")) : [start.numbers("parameters")];
  return { prior: start.optional("prior", "numbers"), parameters };
}

const method = (parameters: string, compute: (model: MixtureModel, args: Arguments) => Value): Builtin =>
  builtin(parameters, (args) => {
    const model = args.model("object");
    return model instanceof MixtureModel ? compute(model, args) : args.refuse("object", "a fitted mixture");
  });

function byComponent(kind: Parameters<MixtureModel["byComponent"]>[0], model: MixtureModel, args: Arguments): Value {
  const columns = model.byComponent(kind, newRows(args), optionsOf(args.context));
  return { kind: "matrix", rowCount: columns[0].length, columns, columnNames: componentNames(model.fit.family) };
}

const functions: Builtins = {
  mixture: builtin(`..., ${OPTIONS.join(", ")}`, mixtureFamily),
  parameters: method("object", (model) => matrixValue(model.parameters)),
  prior: method("object, newdata", (model, args) =>
    args.has("newdata") ? byComponent("priors", model, args) : numberValue(model.prior),
  ),
  posterior: method("object, newdata", (model, args) => byComponent("posteriors", model, args)),
  componentMeans: method("object, newdata", (model, args) => byComponent("means", model, args)),
  clusters: method("object, newdata", (model, args) =>
    integerValue(model.clusters(newRows(args), optionsOf(args.context))),
  ),
  dmixture: method("x, object, newdata", (model, args) =>
    numberValue(model.density(args.numbers("x"), newRows(args), optionsOf(args.context)).total),
  ),
};

function selectionFrame({ selection }: MixtureModel): DataFrame {
  const columns = (["k", "df", "logLik", "aic", "bic"] as const).map((key) =>
    numberValue(selection.map((row) => row[key])),
  );
  return new DataFrame(["k", "df", "logLik", "AIC", "BIC"], columns, selection.length);
}

export const mixtureScript: ScriptKind<"mixture", MixtureModel> = {
  kind: mixtureKind,
  signature: glmScript.signature,
  readers: { start: startOf },
  topic: "Finite mixtures",
  functions,
  fields: (model) => ({ selection: () => selectionFrame(model) }),
};
