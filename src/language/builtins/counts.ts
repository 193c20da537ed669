import { negativeBinomial, quasi, tweedie } from "../../families";
import { varianceNames } from "../../families/quasi";
import { countDistributions, zeroDistributions, zeroLinks, type TwoPart } from "../../kinds/two-part/family";
import type { SolverOptions } from "../../kinds/glm";
import type { Model } from "../../models/model";
import { fitGlmNb } from "../../kinds/negative-binomial";
import { fitCounts } from "../../kinds/two-part/model";
import { deparse } from "../../parser/deparse";
import { checkChoice } from "../../suggest";
import type { Task } from "../../task";
import type { Arguments } from "../arguments";
import { builtin, modelBuiltin, type Builtins } from "../builtin";
import { modelRequest, solverOptions } from "../model-call";
import { listValue } from "../value";
import { linkOf } from "./families";

/** R's `variance` of `quasi`, with or without quotes. */
function varianceOf(args: Arguments): (typeof varianceNames)[number] | undefined {
  const expr = args.expr("variance");
  if (!expr) return undefined;
  const written = deparse(expr).replaceAll(" ", "");
  return (
    varianceNames.find((known) => known === written) ?? checkChoice("variance", args.text("variance"), varianceNames)
  );
}

/** pscl's `start` is a list by part. */
function twoPartStart(args: Arguments): number[] | undefined {
  if (!args.has("start")) return undefined;
  if (args.value("start")?.kind !== "list") return [...args.numbers("start")];
  const parts = args.fields("start", "count, zero, theta");
  return [...parts.numbers("count"), ...parts.numbers("zero"), ...(parts.optional("theta", "numbers") ?? [])];
}

const PSCL_CONTROL = "method, maxit, trace, EM, start, reltol";

/** pscl's settings, given in the call or in its `control`. `EM` and `reltol` choose only the way to the maximum. */
function twoPartOptions(args: Arguments): SolverOptions {
  const settings = args.has("control") ? args.fields("control", PSCL_CONTROL) : args;
  const { method, maxit, trace } = solverOptions(settings);
  return { method, maxit, trace, start: twoPartStart(settings) };
}

function twoPart(kind: TwoPart["kind"], args: Arguments): Task<Model> {
  const settings = {
    ...twoPartOptions(args),
    dist: args.choice("dist", countDistributions),
    zeroDist: kind === "hurdle" ? args.choice("zero.dist", zeroDistributions) : undefined,
    link: args.choice("link", zeroLinks),
  };
  return fitCounts(kind, modelRequest(args), settings, args.context);
}

const control = builtin(PSCL_CONTROL, (args) =>
  listValue(Object.fromEntries(PSCL_CONTROL.split(", ").map((name) => [name, args.optional(name, "value")]))),
);

const TWO_PART = "formula, data, subset, na.action, weights, offset, dist";

/** Models of counts, and the families that take arguments of their own. */
export const counts: Builtins = {
  "glm.nb": modelBuiltin(
    "formula, data, weights, subset, na.action, start, control, method, model, x, y, contrasts, offset, epsilon, maxit, trace, init.theta, link",
    (args) => {
      const start = args.has("start") ? [...args.numbers("start")] : undefined;
      const settings = {
        ...solverOptions(args),
        start,
        link: linkOf(args),
        initTheta: args.optional("init.theta", "number"),
      };
      return fitGlmNb(modelRequest(args), settings, args.context);
    },
  ),
  zeroinfl: modelBuiltin(`${TWO_PART}, link, control, model, y, x, contrasts, ${PSCL_CONTROL}`, (args) =>
    twoPart("zeroinfl", args),
  ),
  hurdle: modelBuiltin(`${TWO_PART}, zero.dist, link, control, model, y, x, contrasts, ${PSCL_CONTROL}`, (args) =>
    twoPart("hurdle", args),
  ),
  "zeroinfl.control": control,
  "hurdle.control": control,
  "negative.binomial": builtin("theta, link", (args) => ({
    kind: "family",
    family: negativeBinomial(args.optional("theta", "number") as number, { link: linkOf(args) }),
  })),
  tweedie: builtin("var.power, link.power", (args) => ({
    kind: "family",
    family: tweedie({
      varPower: args.optional("var.power", "number"),
      linkPower: args.optional("link.power", "number"),
    }),
  })),
  quasi: builtin("link, variance", (args) => ({
    kind: "family",
    family: quasi({ link: linkOf(args), variance: varianceOf(args) }),
  })),
};
