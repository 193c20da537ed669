import { chiSquaredQuantile, fQuantile, logTCdf, tQuantile } from "../numeric/distributions";
import { LOG_ROOT_TWO_PI, logBetaCdf, logGammaCdf } from "../numeric/special";
import type { Primitive } from "./primitive";

/** The derivative of a tail in a shape parameter has no closed form. This five-point difference is good to 1e-10. */
function shapeDerivative(shape: string, at: (shape: string) => string): string {
  const step = `(0.002 * ${shape} / sqrt(1 + ${shape}))`;
  const change = (steps: number): string =>
    `(${at(`${shape} + ${steps} * ${step}`)} - ${at(`${shape} - ${steps} * ${step}`)})`;
  return `(8 * ${change(1)} - ${change(2)}) / (12 * ${step})`;
}

const gammaTail = (name: string, upper: boolean): Primitive => ({
  arity: 2,
  costly: true,
  scalar: (x, shape) => logGammaCdf(x, shape, upper),
  partials: [
    `${upper ? "-" : ""}exp(xlogy(y - 1, x) - x - lgamma(y) - f)`,
    shapeDerivative("y", (y) => `${name}(x, ${y})`),
  ],
});

const betaTail = (name: string, upper: boolean): Primitive => ({
  arity: 3,
  costly: true,
  scalar: (x, a, b) => logBetaCdf(x, a, b, upper),
  partials: [
    `${upper ? "-" : ""}exp(xlogy(y - 1, x) + weigh(z - 1, log1p(-x)) - lbeta(y, z) - f)`,
    shapeDerivative("y", (y) => `${name}(x, ${y}, z)`),
    shapeDerivative("z", (z) => `${name}(x, y, ${z})`),
  ],
});

/** The primitives that R's densities, tails and quantiles are rewritten into. */
export const tailPrimitives: Readonly<Record<string, Primitive>> = {
  logchoose: {
    arity: 2,
    definition:
      "ifelse(y < 0 | (y > x & x >= 0 & x == floor(x)), -Inf, ifelse(y == 0, 0, -log1p(x) - lbeta(x - y + 1, y + 1)))",
  },
  logdt: {
    arity: 2,
    definition: `ifelse(y == Inf, -x^2 / 2 - ${LOG_ROOT_TWO_PI}, -(y + 1) / 2 * log1p(x^2 / y) - (lbeta(y / 2, 0.5) + log(y) / 2))`,
  },
  logpt: {
    arity: 2,
    costly: true,
    scalar: logTCdf,
    partials: ["exp(logdt(x, y) - f)", shapeDerivative("y", (y) => `logpt(x, ${y})`)],
  },
  logpgamma: gammaTail("logpgamma", false),
  logpgammaupper: gammaTail("logpgammaupper", true),
  logpbeta: betaTail("logpbeta", false),
  logpbetaupper: betaTail("logpbetaupper", true),
  tquantile: { arity: 2, costly: true, scalar: tQuantile },
  chisqquantile: { arity: 3, costly: true, scalar: (p, df, upper) => chiSquaredQuantile(p, df, upper === 1) },
  fquantile: { arity: 3, costly: true, scalar: (p, df1, df2) => fQuantile(p, df1, df2) },
};
