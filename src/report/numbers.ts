import { roundTo } from "../expr/functions/rounding";
import { exponential, fixed, measure, nonFinite } from "../numeric/decimals";
import { padded } from "./text";

/** R's default number of significant digits. */
export const DIGITS = 7;

export interface NumberFormat {
  /** The fewest decimals in fixed notation. */
  readonly nsmall?: number;
  /** Forces a notation. The default is the narrower one. */
  readonly scientific?: boolean;
}

/** Rounds so that what is tiny beside the largest value shows as zero. */
export function zapSmall(values: readonly number[], digits: number): number[] {
  const largest = values.reduce((most, x) => (Number.isFinite(x) ? Math.max(most, Math.abs(x)) : most), 0);
  const decimals = largest > 0 ? Math.max(0, Math.round(digits - Math.log10(largest))) : digits;
  return values.map((x) => roundTo(x, decimals));
}

/** Numbers in one notation and to one width, with the decimals that show each of them to `digits`. */
export function formatNumbers(values: ArrayLike<number>, digits = DIGITS, format: NumberFormat = {}): string[] {
  const numbers = Array.from(values);
  let [whole, decimals, mostNeeded, sign, exponentWidth] = [1, 0, 1, 0, 4];
  for (const x of numbers) {
    if (!Number.isFinite(x)) continue;
    const { exponent, needed } = measure(x, digits);
    const minus = x < 0 ? 1 : 0;
    // 99999.7 is 1e+05 to three digits, but fixed notation does not round it so far.
    const roundedUp = exponent > 0 && Math.abs(x) < 10 ** exponent - 0.5 / 10 ** Math.max(0, digits - exponent);
    whole = Math.max(whole, minus + Math.max(1, roundedUp ? exponent : exponent + 1));
    decimals = Math.max(decimals, needed - exponent - 1);
    mostNeeded = Math.max(mostNeeded, needed);
    sign = Math.max(sign, minus);
    if (Math.abs(exponent) >= 100) exponentWidth = 5;
  }
  const fixedWidth = whole + (decimals > 0 ? decimals + 1 : 0);
  const scientificWidth = sign + mostNeeded + (mostNeeded > 1 ? 1 : 0) + exponentWidth;
  if (!(format.scientific ?? fixedWidth > scientificWidth)) {
    return padded(numbers.map((x) => fixed(x, Math.max(decimals, format.nsmall ?? 0))));
  }
  const texts = numbers.map((x) => (Number.isFinite(x) ? exponential(x, mostNeeded - 1) : nonFinite(x)));
  return texts.map((text) => text.padStart(scientificWidth));
}

/** One number, to `digits` significant digits. */
export const formatNumber = (x: number, digits = DIGITS): string => formatNumbers([x], digits)[0];

/** R's `format.pval`: large and small values are formatted apart, and those under `eps` show as a bound. */
export function formatPValues(values: ArrayLike<number>, digits = 5, eps = Number.EPSILON): string[] {
  const all = Array.from(values);
  const smallestFixed = digits > 1 ? 1e-4 : 1e-3;
  const isLarge = (p: number): boolean => p >= eps && p >= smallestFixed;
  const isSmall = (p: number): boolean => p >= eps && p < smallestFixed;
  const [large, small] = [isLarge, isSmall].map((test) => formatNumbers(all.filter(test), digits));

  const width = Math.max(small[0]?.length ?? 0, large[0]?.length ?? 0) || Infinity;
  let boundDigits = Math.max(1, digits - 2);
  if (boundDigits + 6 > width) boundDigits = Math.max(1, width - 7);
  const isTight = boundDigits === 1 && (width <= 6 || width === Infinity);
  const bound = `<${isTight ? "" : " "}${formatNumber(eps, boundDigits)}`;

  let [nextLarge, nextSmall] = [0, 0];
  return all.map((p) => {
    if (Number.isNaN(p)) return "NA";
    if (p < eps) return bound;
    return isLarge(p) ? large[nextLarge++] : small[nextSmall++];
  });
}
