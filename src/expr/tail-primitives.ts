import { chiSquaredQuantile, fQuantile, logTCdf, tQuantile } from "../numeric/distributions";
import { LOG_ROOT_TWO_PI, logBetaCdf, logGammaCdf } from "../numeric/special";
import { logBetaCdfDerivative, logGammaCdfDerivative, logTCdfDerivative } from "../numeric/tail-derivatives";
import type { Primitive } from "./primitive";

/** Laplace's approximation needs the third derivatives of a log-likelihood. */
const HIGHEST_ORDER = 3;

/** The log of a tail at `x`, with the shapes `y` and perhaps `z`. */
interface Tail {
  readonly shapes: readonly string[];
  /** The log of the density, and the sign of the tail's slope. */
  readonly logDensity: string;
  readonly sign: "" | "-";
  readonly scalar: NonNullable<Primitive["scalar"]>;
  /** Its derivative, `i` times in `y` and `j` times in `z`. */
  derivative(i: number, j: number): NonNullable<Primitive["scalar"]>;
}

/** A tail, and its derivatives in its shapes under such names as `logpbeta.yz`. `taken` lists the shapes of one of them. */
function withDerivatives(name: string, tail: Tail, taken: readonly string[] = []): Record<string, Primitive> {
  const { shapes, logDensity, sign } = tail;
  const args = ["x", ...shapes].join(", ");
  const nameOf = (list: readonly string[]): string => (list.length > 0 ? `${name}.${list.toSorted().join("")}` : name);
  const slope = taken.reduce((inner, shape) => `D(${inner}, ${shape})`, `${sign}exp(${logDensity} - ${name}(${args}))`);
  const further = taken.length < HIGHEST_ORDER ? shapes.map((shape) => [...taken, shape]) : [];
  const inY = taken.filter((shape) => shape === "y").length;
  const primitive: Primitive = {
    arity: 1 + shapes.length,
    costly: true,
    scalar: taken.length > 0 ? tail.derivative(inY, taken.length - inY) : tail.scalar,
    partials: further.length > 0 ? [slope, ...further.map((list) => `${nameOf(list)}(${args})`)] : undefined,
  };
  return Object.assign({ [nameOf(taken)]: primitive }, ...further.map((list) => withDerivatives(name, tail, list)));
}

const gammaTail = (upper: boolean): Tail => ({
  shapes: ["y"],
  logDensity: "xlogy(y - 1, x) - x - lgamma(y)",
  sign: upper ? "-" : "",
  scalar: (x, shape) => logGammaCdf(x, shape, upper),
  derivative: (order) => (x, shape) => logGammaCdfDerivative(x, shape, upper, order),
});

const betaTail = (upper: boolean): Tail => ({
  shapes: ["y", "z"],
  logDensity: "xlogy(y - 1, x) + weigh(z - 1, log1p(-x)) - lbeta(y, z)",
  sign: upper ? "-" : "",
  scalar: (x, a, b) => logBetaCdf(x, a, b, upper),
  derivative: (i, j) => (x, a, b) => logBetaCdfDerivative(x, a, b, upper, i, j),
});

const tTail: Tail = {
  shapes: ["y"],
  logDensity: "logdt(x, y)",
  sign: "",
  scalar: logTCdf,
  derivative: (order) => (t, df) => logTCdfDerivative(t, df, order),
};

/** log(√df B(df / 2, ½)). At a large df its derivatives would cancel, so there it is its asymptotic series. */
const LOG_T_CONSTANT = `ifelse(y < 200, lbeta(y / 2, 0.5) + log(y) / 2,
  ${LOG_ROOT_TWO_PI} + (0.25 - (1 / 24 - 0.05 / y^2) / y^2) / y)`;

/** The primitives that R's densities, tails and quantiles are rewritten into. */
export const tailPrimitives: Readonly<Record<string, Primitive>> = {
  logchoose: {
    arity: 2,
    definition:
      "ifelse(y < 0 | (y > x & x >= 0 & x == floor(x)), -Inf, ifelse(y == 0, 0, -log1p(x) - lbeta(x - y + 1, y + 1)))",
  },
  logdt: {
    arity: 2,
    definition: `ifelse(y == Inf, -x^2 / 2 - ${LOG_ROOT_TWO_PI}, -(y + 1) / 2 * log1p(x^2 / y) - ${LOG_T_CONSTANT})`,
  },
  ...withDerivatives("logpt", tTail),
  ...withDerivatives("logpgamma", gammaTail(false)),
  ...withDerivatives("logpgammaupper", gammaTail(true)),
  ...withDerivatives("logpbeta", betaTail(false)),
  ...withDerivatives("logpbetaupper", betaTail(true)),
  tquantile: { arity: 2, costly: true, scalar: tQuantile },
  chisqquantile: { arity: 3, costly: true, scalar: (p, df, upper) => chiSquaredQuantile(p, df, upper === 1) },
  fquantile: { arity: 3, costly: true, scalar: (p, df1, df2) => fQuantile(p, df1, df2) },
};
