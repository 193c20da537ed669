import { parseFormula } from "../../design/formula";
import { isNumber } from "../../expr/algebra";
import { differentiate } from "../../expr/differentiate";
import { computeColumns } from "../../expr/machine";
import { namesIn, substitute, template } from "../../expr/substitute";
import type { Family } from "../../families/family";
import { linkNamed, type Link } from "../../families/links";
import type { Fit } from "../../fitted/fit";
import type { Scale } from "../../fitted/means-modes";
import { deparse } from "../../parser/deparse";
import { isCall, name, number, type CallExpr, type Expr } from "../../parser/expr";

const ETA = name("eta");

/** Each function's inverse, in terms of its value `y`. */
const INVERSES = new Map(
  Object.entries({
    log: "exp(y)",
    log2: "2^y",
    log10: "10^y",
    log1p: "expm1(y)",
    sqrt: "pmax(y, 0)^2",
    exp: "log(pmax(y, 0))",
    asin: `sin(pmin(pmax(y, ${-Math.PI / 2}), ${Math.PI / 2}))`,
    qlogis: "logistic(y)",
    qnorm: "pnorm(y)",
  }),
);

/** The same for an operator with a constant `k` on its right, and on its left. */
const OPERATORS = new Map([
  ["+", ["y - k", "y - k"]],
  ["-", ["y + k", "k - y"]],
  ["*", ["y / k", "y / k"]],
  ["/", ["y * k", "k / y"]],
  ["^", ["pmax(y, 0)^(1 / k)", "log(y) / log(k)"]],
]);

/** Solves `expr = y` for the one column in `expr`, if it can be. */
function solved(expr: Expr, y: Expr): Expr | undefined {
  if (expr.kind !== "call") return expr.kind === "name" ? y : undefined;
  const { args } = expr;
  if (args.length === 1) {
    const inverse = expr.name === "-" ? "-y" : INVERSES.get(expr.name);
    return inverse ? solved(args[0], template(inverse, { y })) : undefined;
  }
  const constant = args.findIndex((arg) => namesIn(arg).size === 0);
  const inverse = args.length === 2 && OPERATORS.get(expr.name)?.[1 - constant];
  return inverse ? solved(args[1 - constant], template(inverse, { y, k: args[constant] })) : undefined;
}

/** A response that is written as a function of one column, as `log(y + 1)` is. Plain arithmetic only sets its units. */
function transformationOf({ formula, frame, family }: Fit): { written: CallExpr; frozen: Expr } | undefined {
  const { response } = parseFormula(formula);
  const written = response && isCall(response, "Surv") ? response.args[0] : response;
  const frozen = frame.numbers[frame.inputs.find((input) => input.name === "y")?.slot ?? -1]?.expr ?? written;
  if (written?.kind !== "call" || family.support.mean === "unit" || !solved(frozen, ETA)) return undefined;
  return /[a-z]\w*\(|\^|^(I\()?1\//.test(deparse(written)) ? { written, frozen } : undefined;
}

const HEADINGS = new Map([
  ["poisson", "rate"],
  ["quasipoisson", "rate"],
  ["binomial", "prob"],
  ["quasibinomial", "prob"],
]);

/** The first parameter and its link. One that is the location of a logarithm, as in the lognormal, is taken as a log link. */
function firstParameterOf({ parameters: [{ link, name }], mean }: Family): { link: Link; value: string } {
  const isOfLog = link.name === "identity" && isCall(mean, "exp") && isNumber(differentiate(mean.args[0], name), 1);
  return isOfLog ? { link: linkNamed("log"), value: `exp(${name})` } : { link, value: name };
}

/** The scale of a fit's first linear predictor: its link, after any transformation of the response. */
export function scaleOf(fit: Fit): Scale | undefined {
  const { family } = fit;
  const { link, value } = firstParameterOf(family);
  const isMean = deparse(family.mean) === value && !family.lacksMean?.();
  const transformation = isMean ? transformationOf(fit) : undefined;
  if (!transformation) {
    if (link.name === "identity") return undefined;
    const ratios = { name: link.name === "log" ? "log" : "log odds ratio", inverse: template("exp(eta)", {}) };
    return {
      name: link.name,
      inverse: link.positiveEta
        ? substitute(link.inverse, new Map([["eta", template("pmax(eta, 0)", {})]]))
        : link.inverse,
      heading: isMean ? (HEADINGS.get(family.name) ?? "response") : value,
      ratios: ["log", "logit"].includes(link.name)
        ? { ...ratios, heading: link.name === "log" ? "ratio" : "odds.ratio" }
        : undefined,
    };
  }
  const { written, frozen } = transformation;
  const isBare = written.args.length === 1 && written.args[0].kind === "name" && written.name !== "I";
  const own = isBare ? written.name : deparse(written);
  const scale = {
    name: link.name === "identity" ? own : `${link.name}[${own}]`,
    inverse: solved(frozen, link.inverse)!,
    heading: "response",
  };
  // The inverse of a logarithm, to any base and of any multiple, grows by a constant factor.
  const [first, second, third] = backTransform(scale.inverse, [0, 1, 2]).values;
  if (!(first > 0 && Math.abs((first * third) / second ** 2 - 1) < 1e-13)) return scale;
  const inverse = template("base^eta", { base: number(second / first) });
  return { ...scale, ratios: { name: scale.name, inverse, heading: "ratio" } };
}

/** A scale's `inverse` at some values, with its derivative. */
export function backTransform(inverse: Expr, etas: readonly number[]): { values: Float64Array; slopes: Float64Array } {
  const exprs = [inverse, differentiate(inverse, "eta")];
  const [values, slopes] = computeColumns(exprs, new Map([["eta", Float64Array.from(etas)]]), etas.length);
  return { values, slopes };
}
