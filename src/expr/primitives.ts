import { TildefitError } from "../errors";
import {
  digamma,
  logBeta,
  logGamma,
  logNormalCdf,
  normalCdf,
  normalQuantile,
  tetragamma,
  trigamma,
} from "../numeric/special";
import type { CallExpr, Expr } from "../parser/expr";
import { didYouMean } from "../suggest";
import { nativeOf } from "./native";
import type { Primitive } from "./primitive";
import { substitute, template } from "./substitute";
import { tailPrimitives } from "./tail-primitives";

const FLAT = ["0", "0"];
const smooth = (scalar: (x: number) => number, derivative: string): Primitive => ({
  arity: 1,
  scalar,
  partials: [derivative],
});

const table: Record<string, Primitive> = {
  "(": { arity: 1, definition: "x" },
  "+": { arity: 2, kernel: "add", partials: ["1", "1"] },
  "-": { arity: 2, kernel: "subtract", partials: ["1", "-1"] },
  "*": { arity: 2, kernel: "multiply", partials: ["y", "x"] },
  "/": { arity: 2, kernel: "divide" },
  "^": { arity: 2, scalar: (x, y) => (x === 1 ? 1 : x ** y), partials: ["y * x^(y - 1)", "xlogy(f, x)"] },
  "%%": { arity: 2, scalar: modulo, partials: ["1", "-(x %/% y)"] },
  "%/%": { arity: 2, scalar: (x, y) => (y === 0 ? x / y : Math.round((x - modulo(x, y)) / y)), partials: FLAT },

  "<": { arity: 2, kernel: "less", partials: FLAT },
  "<=": { arity: 2, kernel: "atMost", partials: FLAT },
  "==": { arity: 2, kernel: "equal", partials: FLAT },
  "&": { arity: 2, kernel: "both", partials: FLAT },
  ">": { arity: 2, definition: "y < x" },
  ">=": { arity: 2, definition: "y <= x" },
  "!=": { arity: 2, definition: "!(x == y)" },
  "!": { arity: 1, definition: "x == 0" },
  "|": { arity: 2, definition: "!(!x & !y)" },
  ifelse: { arity: 3, kernel: "choose" },
  pmin: { arity: 2, kernel: "least", partials: ["x <= y", "x > y"] },
  pmax: { arity: 2, kernel: "greatest", partials: ["x >= y", "x < y"] },

  abs: { arity: 1, kernel: "absolute", partials: ["sign(x)"] },
  sign: { arity: 1, definition: "(x > 0) - (x < 0)" },
  floor: { arity: 1, kernel: "floor", partials: ["0"] },
  ceiling: smooth(Math.ceil, "0"),
  trunc: smooth(Math.trunc, "0"),
  sqrt: { arity: 1, kernel: "squareRoot", partials: ["0.5 / f"] },
  exp: { arity: 1, kernel: "exp", partials: ["f"] },
  expm1: { arity: 1, kernel: "expm1", partials: ["exp(x)"] },
  log: { arity: 1, kernel: "log", partials: ["1 / x"] },
  log1p: { arity: 1, kernel: "log1p", partials: ["1 / (1 + x)"] },
  log2: smooth(Math.log2, "1 / (x * log(2))"),
  log10: smooth(Math.log10, "1 / (x * log(10))"),

  sin: smooth(Math.sin, "cos(x)"),
  cos: smooth(Math.cos, "-sin(x)"),
  tan: smooth(Math.tan, "1 + f^2"),
  asin: smooth(Math.asin, "1 / sqrt(1 - x^2)"),
  acos: smooth(Math.acos, "-1 / sqrt(1 - x^2)"),
  atan: smooth(Math.atan, "1 / (1 + x^2)"),
  sinh: smooth(Math.sinh, "cosh(x)"),
  cosh: smooth(Math.cosh, "sinh(x)"),
  tanh: smooth(Math.tanh, "1 - f^2"),
  asinh: smooth(Math.asinh, "1 / sqrt(1 + x^2)"),
  atanh: smooth(Math.atanh, "1 / (1 - x^2)"),

  lgamma: { ...smooth(logGamma, "digamma(x)"), costly: true },
  digamma: { ...smooth(digamma, "trigamma(x)"), costly: true },
  trigamma: { ...smooth(trigamma, "tetragamma(x)"), costly: true },
  lbeta: { arity: 2, scalar: logBeta, partials: ["digamma(x) - digamma(x + y)", "digamma(y) - digamma(x + y)"] },
  pnorm: smooth(normalCdf, `exp(-x^2 / 2) / ${Math.sqrt(2 * Math.PI)}`),
  qnorm: { ...smooth(normalQuantile, `exp(f^2 / 2) * ${Math.sqrt(2 * Math.PI)}`), costly: true },

  // The rest keep their accuracy, and their derivatives', where the plain formula would overflow or give 0 * Inf.
  xlogy: { arity: 2, kernel: "xlogy", partials: ["log(y)", "weigh(x, 1 / y)"] },
  log1pexp: { arity: 1, definition: "pmax(x, 0) + log1p(exp(-abs(x)))", partials: ["logistic(x)"] },
};

/** Stable forms that links and densities are written in. Scripts and model formulas do not have them. */
const internal: Record<string, Primitive> = {
  weigh: { arity: 2, kernel: "weigh" },
  // x < y, but 0 where either is missing.
  isbelow: { arity: 2, scalar: (x, y) => Number(x < y) },
  tetragamma: { arity: 1, scalar: tetragamma, costly: true },
  // A value that counts as a constant in derivatives.
  held: { arity: 1, definition: "x", partials: ["0"] },
  logistic: {
    arity: 1,
    definition: "ifelse(x < 0, exp(-abs(x)), 1) / (1 + exp(-abs(x)))",
    partials: ["f * logistic(-x)"],
  },
  // log(1 - exp(x)) for x < 0, split at -log(2) after Mächler (2012).
  log1mexp: {
    arity: 1,
    definition: "ifelse(x > -log(2), log(-expm1(x)), log1p(-exp(x)))",
    partials: ["exp(x) / expm1(x)"],
  },
  logaddexp: {
    arity: 2,
    definition: "pmax(x, y) + log1p(exp(ifelse(x == y, 0, -abs(x - y))))",
    partials: ["exp(x - f)", "exp(y - f)"],
  },
  // log(Γ(y + x) / (Γ(y) y^x)). For a large y the log-gammas would cancel, so Stirling's series cancels them on paper.
  logrising: {
    arity: 2,
    definition: `ifelse(y < 1e4, lgamma(x + y) - lgamma(y) - x * log(y),
      (x + y - 0.5) * log1p(x / y) - x + (1 / (x + y) - 1 / y) / 12)`,
  },
  logpnorm: smooth(logNormalCdf, `exp(-x^2 / 2 - f) / ${Math.sqrt(2 * Math.PI)}`),
  logpgumbel: {
    arity: 1,
    definition: "ifelse(x < -40, x, log1mexp(-exp(x)))",
    partials: ["exp(pmin(x, 700) - exp(pmin(x, 700)) - f)"],
  },
};

const unary = new Map<string, Primitive>([
  ["-", { arity: 1, kernel: "negate", partials: ["-1"] }],
  ["+", table["("]],
]);

/** Every row-wise function of numbers, by its name in R. Arguments go by position. */
export const primitives: ReadonlyMap<string, Primitive> = new Map(
  Object.entries({ ...table, ...internal, ...tailPrimitives }),
);

/** Those that scripts and model formulas may call. */
export const publicPrimitives: ReadonlyMap<string, Primitive> = new Map(Object.entries(table));

/** R's remainder takes the sign of the divisor. */
function modulo(x: number, y: number): number {
  const remainder = x % y;
  return remainder !== 0 && remainder < 0 !== y < 0 ? remainder + y : remainder;
}

/** The table's entry for a call, if it has one. */
export function builtIn({ name, args }: Pick<CallExpr, "name" | "args">): Primitive | undefined {
  return (args.length === 1 && unary.get(name)) || primitives.get(name);
}

/** The primitive that a call names, or an error that says why there is none. */
export function primitiveOf(expr: CallExpr): Primitive {
  const { name, args, argNames, at } = expr;
  const native = nativeOf(expr);
  if (native) return { arity: args.length, native };
  const primitive = builtIn({ name, args });
  if (!primitive) {
    const message = `${name}() is not a row-wise function of numbers.${didYouMean(name, publicPrimitives.keys())}`;
    throw new TildefitError("unknown-function", message, { at });
  }
  if (args.length !== primitive.arity || argNames?.some(Boolean)) {
    throw new TildefitError("bad-argument", `Here ${name}() takes ${primitive.arity} unnamed argument(s).`, { at });
  }
  return primitive;
}

/** One of a primitive's formulas, at the arguments of `expr`. */
export function formulaAt(formula: string | Expr, expr: CallExpr): Expr {
  const [x, y = x, z = x] = expr.args;
  const parsed = typeof formula === "string" ? template(formula) : formula;
  return substitute(parsed, new Map(Object.entries({ x, y, z, f: expr })));
}
