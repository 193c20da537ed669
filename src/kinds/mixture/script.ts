import { componentNames } from "./estimates";
import type { MixtureStart } from "./given-start";
import { mixture, type Mixture } from "../../families/mixture";
import { overdispersed } from "../../families/negative-binomial";
import { checkLimit } from "../../limits";
import { fitMixtureModel, MixtureModel, type MixtureSolverOptions } from ".";
import { deparse } from "../../parser/deparse";
import { didYouMean } from "../../suggest";
import { TildefitError } from "../../errors";
import type { Task } from "../../task";
import type { Arguments } from "../../language/arguments";
import { builtin, type Builtin, type Builtins } from "../../language/builtin";
import { labelledMatrix } from "../../language/convert";
import { modelRequest, solverOptions } from "../../language/model-call";
import { itemsOf, integerValue, matrixValue, numberValue, type Value } from "../../language/value";
import { familyOf } from "../../language/builtins/families";
import { newRows, optionsOf } from "../../language/builtins/methods";

const OPTIONS = ["k", "shared", "concomitant", "seed"];

/** Named without a theta, each component estimates its own. */
const isNegativeBinomial = (value: Value): boolean => value?.kind === "function" && value.name === "negative.binomial";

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
    families.map((value) => (isNegativeBinomial(value) ? overdispersed : familyOf(value, args))),
    {
      k: k && [...k],
      shared: args.optional("shared", "texts"),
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

/** `glm` with a mixture for its family. */
export function fitMixtureCall(args: Arguments, family: Mixture): Task<MixtureModel> {
  if (args.optional("firth", "flag")) args.refuse("firth", "FALSE for a mixture");
  const options = {
    ...solverOptions(args),
    start: args.has("start") ? startOf(args) : undefined,
    seed: args.optional("seed", "number"),
  };
  return fitMixtureModel(modelRequest(args), family, options as MixtureSolverOptions, args.context);
}

function method(parameters: string, compute: (model: MixtureModel, args: Arguments) => Value): Builtin {
  return builtin(parameters, (args) => {
    const model = args.model("object");
    return model instanceof MixtureModel ? compute(model, args) : args.refuse("object", "a fitted mixture");
  });
}

function byComponent(kind: Parameters<MixtureModel["byComponent"]>[0], model: MixtureModel, args: Arguments): Value {
  const columns = model.byComponent(kind, newRows(args), optionsOf(args.context));
  return { kind: "matrix", rowCount: columns[0].length, columns, columnNames: componentNames(model.fit.family) };
}

/** Finite mixtures, and what a fitted one tells. */
export const mixtures: Builtins = {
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
