import type { Theta } from "../../families/negative-binomial";
import type { Arguments } from "../../language/arguments";
import { builtin } from "../../language/builtin";
import { effectChoiceOf, newRows, optionsOf, predict, PREDICT } from "../../language/builtins/methods";
import { fittedRowNames, shownRowNames } from "../../language/fields";
import {
  controlFunction,
  modelFunction,
  type Fields,
  type ModelFunction,
  type ScriptKind,
} from "../../language/model-function";
import { integerValue, listValue, matrixValue, namedValue, numberValue, type Value } from "../../language/value";
import type { ModelKind } from "../../models/kind";
import type { TwoPartModel } from "./model";
import { thetasOf, twoPartTables } from "./summary";

/** `EM` and `reltol` choose only the way to the maximum, and so change nothing here. */
const CONTROL = "method, maxit, trace, EM, start, reltol";

/** pscl's `start` is a list by part. */
function startOf(args: Arguments): number[] {
  if (args.value("start")?.kind !== "list") return [...args.numbers("start")];
  const parts = args.fields("start", "count, zero, theta");
  return [...parts.numbers("count"), ...parts.numbers("zero"), ...(parts.optional("theta", "numbers") ?? [])];
}

/** One part's coefficients, without the part's name before theirs. */
function partCoefficients({ fit }: TwoPartModel, part: "count" | "zero"): Value {
  const tables = twoPartTables({ ...fit, theta: undefined, zeroTheta: undefined });
  const { rows = [], values } = tables[Number(part === "zero")];
  return namedValue({ names: [...rows], values: values.map(([estimate]) => estimate) });
}

const coef = builtin("object, model", (args) => {
  const [model, part = "full"] = [
    args.model("object") as TwoPartModel,
    args.choice("model", ["full", "count", "zero"]),
  ];
  return part === "full" ? namedValue(model.coefficients) : partCoefficients(model, part);
});

function predictCounts(args: Arguments): Value {
  if (args.optional("type", "text") !== "prob") {
    return args.has("at") ? args.refuse("at", 'left out, unless type is "prob"') : predict(args);
  }
  if (args.optional("se.fit", "flag")) return args.refuse("se.fit", 'left out when type is "prob"');
  if ((args.optional("interval", "text") ?? "none") !== "none")
    return args.refuse("interval", 'left out when type is "prob"');
  const [model, data] = [args.model("object") as TwoPartModel, newRows(args)];
  const table = model.predict(data, {
    ...optionsOf(args.context),
    ...effectChoiceOf(args),
    type: "prob",
    at: args.optional("at", "numbers"),
  });
  return matrixValue({ ...table, rows: data ? shownRowNames(data) : fittedRowNames(model, table.values.length) });
}

/** A two-part model under pscl's names. `own` is its arguments after `dist`. With `namesThetas`, each has its part's name. */
export function twoPartScript<Name extends string>(
  kind: ModelKind<Name, object, TwoPartModel>,
  { topic, own, namesThetas }: { topic: string; own: string; namesThetas: boolean },
): ScriptKind<Name, TwoPartModel> {
  const signature = `formula, data, subset, na.action, weights, offset, dist, ${own}, control, model, y, x, contrasts, ${CONTROL}`;
  const definition = { kind, signature, control: CONTROL, readers: { start: startOf } };
  function fields(model: TwoPartModel): Fields {
    const thetas = thetasOf(model.fit);
    const names = namesThetas ? thetas.map(([part]) => part) : undefined;
    const figures = (of: (theta: Theta) => number): Value =>
      thetas.length > 0
        ? numberValue(
            thetas.map(([, theta]) => of(theta)),
            names,
          )
        : null;
    return {
      coefficients: () => listValue({ count: partCoefficients(model, "count"), zero: partCoefficients(model, "zero") }),
      theta: figures(({ estimate }) => estimate),
      "SE.logtheta": figures(({ estimate, stdError }) => stdError / estimate),
      vcov: () => matrixValue(model.vcov()),
      n: integerValue(model.nobs),
      loglik: () => numberValue(model.logLik),
    };
  }
  return {
    ...definition,
    topic,
    functions: {
      [kind.name]: modelFunction(definition as ModelFunction),
      [`${kind.name}.control`]: controlFunction(CONTROL),
    },
    methods: { coef, coefficients: coef, predict: builtin(`${PREDICT}, at`, predictCounts) },
    fields,
    summaryFields(model) {
      const [count, zero] = twoPartTables(model.fit).map(matrixValue);
      return { ...fields(model), coefficients: listValue({ count, zero }) };
    },
  };
}
