import { digamma, LOG_ROOT_TWO_PI, logNormalCdf, logBetaCdf, logGammaCdf, tetragamma, trigamma } from "./special";
import { Taylor } from "./taylor";

// The derivatives of the incomplete gamma and beta functions in their shapes have no closed form. Here the functions' own
// series and continued fractions are differentiated term by term.

const ONE = new Taylor(1);
const NEGLIGIBLE = 1e-17;
const MOST_TERMS = 1e6;

/** A change of a shape over which a tail changes by about its own size, so that no order of derivative swamps another. */
const unitOf = (shape: number): number => shape / Math.sqrt(1 + shape);

/** log Γ, without its value. */
const logGammaOf = (x: Taylor): Taylor => x.compose(0, digamma(x.value), trigamma(x.value), tetragamma(x.value));

/** The derivatives of log(1 - exp(x)), where the `value` of x is given apart. */
function logComplement(x: Taylor, value: number): Taylor {
  const odds = 1 / Math.expm1(-value);
  if (odds === 0) return new Taylor(0);
  return x.compose(0, -odds, -odds * (1 + odds), -odds * (1 + odds) * (1 + 2 * odds));
}

/** first + a₁ / (b₁ + a₂ / (b₂ + …)), as a sum of the differences between its convergents (Steed's method). */
function continuedFraction(first: Taylor, a: (k: number) => Taylor, b: (k: number) => Taylor): Taylor {
  let denominator = b(1);
  let change = a(1).over(denominator);
  let value = first.plus(change);
  for (let k = 2, before = Infinity; before + change.size > NEGLIGIBLE * value.size && k < MOST_TERMS; k++) {
    const ratio = a(k).over(denominator);
    before = change.size;
    denominator = b(k).plus(ratio);
    change = change.times(ratio).over(denominator).linear(-1);
    value = value.plus(change);
  }
  return value;
}

/** The derivative of this order in `shape`, of `logGammaCdf`. */
export function logGammaCdfDerivative(x: number, shape: number, upper: boolean, order: number): number {
  if (Number.isNaN(x) || !(shape > 0 && shape < Infinity)) return NaN;
  if (x <= 0 || x === Infinity) return 0;
  const a = new Taylor(shape, unitOf(shape));
  const isBelow = x < shape + 1;
  let ratio: Taylor;
  if (isBelow) {
    ratio = ONE.over(a);
    for (let term = ratio, k = 1; term.size > NEGLIGIBLE * ratio.value && k < MOST_TERMS; k++) {
      term = term.over(a.linear(1 / x, k / x));
      ratio = ratio.plus(term);
    }
  } else {
    const denominator = (k: number): Taylor => a.linear(-1, x + 1 + 2 * k);
    ratio = ONE.over(continuedFraction(denominator(0), (k) => a.linear(k, -k * k), denominator));
  }
  const near = a.linear(Math.log(x)).minus(logGammaOf(a)).plus(ratio.log());
  const tail = isBelow === upper ? logComplement(near, logGammaCdf(x, shape, !isBelow)) : near;
  return tail.derivative(order) / a.c1 ** order;
}

/** log Iₓ(a, b), where y = 1 - x (DLMF 8.17.22). */
function logBetaTail(x: Taylor, y: Taylor, a: Taylor, b: Taylor): Taylor {
  const sum = a.plus(b);
  const isBelow = x.value < (a.value + 1) / (sum.value + 2);
  const [z, p, q] = isBelow ? [x, a, b] : [y, b, a];
  const numerator = (k: number): Taylor => {
    const m = k >> 1;
    const top = k % 2 ? p.linear(-1, -m).times(sum.linear(1, m)) : q.linear(m, -m * m);
    return top.times(z).over(p.linear(1, k - 1).times(p.linear(1, k)));
  };
  const logBeta = logGammaOf(a).plus(logGammaOf(b)).minus(logGammaOf(sum));
  const kernel = a.times(x.log()).plus(b.times(y.log())).minus(logBeta);
  const near = kernel.minus(p.times(continuedFraction(ONE, numerator, () => ONE)).log());
  const value = logBetaCdf(z.value, p.value, q.value);
  const tail = isBelow ? near : logComplement(near, value);
  return new Taylor(isBelow ? value : Math.log(-Math.expm1(value)), tail.c1, tail.c2, tail.c3);
}

/** The derivative of `logBetaCdf`, `i` times in `a` and `j` times in `b`, to the third order in all. */
export function logBetaCdfDerivative(x: number, a: number, b: number, upper: boolean, i: number, j: number): number {
  if (Number.isNaN(x) || !(a > 0 && b > 0 && a + b < Infinity)) return NaN;
  if (x <= 0 || x >= 1) return 0;
  const [unitA, unitB, order] = [unitOf(a), unitOf(b), i + j];
  const along = (stepA: number, stepB: number): number => {
    const [first, second] = [new Taylor(a, stepA * unitA), new Taylor(b, stepB * unitB)];
    const [z, y] = [new Taylor(x), new Taylor(1 - x)];
    return (upper ? logBetaTail(y, z, second, first) : logBetaTail(z, y, first, second)).derivative(order);
  };
  // A mixed derivative follows from those along the diagonals.
  let scaled: number;
  if (i * j === 0) scaled = along(Math.sign(i), Math.sign(j));
  else if (order === 2) scaled = (along(1, 1) - along(1, -1)) / 4;
  else if (i === 2) scaled = (along(1, 1) - along(1, -1) - 2 * along(0, 1)) / 6;
  else scaled = (along(1, 1) + along(1, -1) - 2 * along(1, 0)) / 6;
  return scaled / (unitA ** i * unitB ** j);
}

/** From these degrees of freedom the fraction's derivatives lose more digits than Hill's series does. */
const NEARLY_NORMAL = 1e4;

/** The derivatives of log Φ(z), for the normal score z that Hill's (1970) series gives Student's t. */
function logNearlyNormal(t: number, df: Taylor): Taylor {
  const [excess, a] = [new Taylor(t * t).over(df), df.linear(1, -0.5)];
  const r = 1 / (1 + excess.value);
  const square = a.times(excess.compose(Math.log1p(excess.value), r, -r * r, 2 * r ** 3));
  const root = square
    .linear(1 / square.value)
    .compose(1, 0.5, -0.25, 0.375)
    .linear(Math.sign(t) * Math.sqrt(square.value));
  const z = root.times(
    square
      .linear(1 / 48, 1 / 16)
      .over(a.times(a))
      .linear(1, 1),
  );
  const slope = Math.exp(-(z.value ** 2) / 2 - LOG_ROOT_TWO_PI - logNormalCdf(z.value));
  const curvature = -slope * (z.value + slope);
  return z.compose(0, slope, curvature, -curvature * (z.value + 2 * slope) - slope);
}

/** The derivative of this order in `df`, of `logTCdf`. */
export function logTCdfDerivative(t: number, df: number, order: number): number {
  if (Number.isNaN(t) || !(df > 0)) return NaN;
  const square = t * t;
  if (square === 0 || square === Infinity || df === Infinity) return 0;
  const n = new Taylor(df, unitOf(df));
  if (df > NEARLY_NORMAL) return logNearlyNormal(t, n).derivative(order) / n.c1 ** order;
  const total = n.linear(1, square);
  const both = logBetaTail(n.over(total), new Taylor(square).over(total), n.linear(0.5), new Taylor(0.5));
  return (t < 0 ? both : logComplement(both, both.value - Math.LN2)).derivative(order) / n.c1 ** order;
}
