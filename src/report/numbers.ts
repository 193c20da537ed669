import { padded } from "./text";

/** R's default number of significant digits. */
export const DIGITS = 7;

export interface NumberFormat {
  /** The fewest decimals in fixed notation. */
  readonly nsmall?: number;
  /** Forces a notation. The default is the narrower one. */
  readonly scientific?: boolean;
}

/** JavaScript rounds an exact tie away from zero, where R rounds it to even. */
function roundedToEven(write: (decimals: number) => string, decimals: number): string {
  const tie = /^(.*[02468])\.?5(e.*)?$/.exec(write(decimals + 1));
  if (!tie) return write(decimals);
  const [, kept, exponent = ""] = tie;
  const isExact = /^\.?50*(e|$)/.test(write(100).slice(kept.length));
  return isExact ? kept + exponent : write(decimals);
}

/** C's `%.nf`. */
export function fixed(x: number, decimals: number): string {
  if (!Number.isFinite(x)) return nonFinite(x);
  if (Math.abs(x) >= 1e21) return `${BigInt(x)}${(0).toFixed(decimals).slice(1)}`;
  return roundedToEven((count) => x.toFixed(count), Math.min(decimals, 99));
}

/** C's `%.ne`. */
export function exponential(x: number, decimals: number): string {
  return roundedToEven((count) => x.toExponential(count), decimals).replace(/(?<=e[+-])\d$/, "0$&");
}

function nonFinite(x: number): string {
  if (Number.isNaN(x)) return "NA";
  return x > 0 ? "Inf" : "-Inf";
}

/** The power of ten of `x` once rounded to `digits`, and how many of those digits are needed to show it. */
function measure(x: number, digits: number): { exponent: number; needed: number } {
  const [mantissa, exponent] = exponential(Math.abs(x), digits - 1).split("e");
  return { exponent: Number(exponent), needed: Math.max(1, mantissa.replace(".", "").replace(/0+$/, "").length) };
}

/** Rounds to significant digits. */
export function signif(x: number, digits: number): number {
  return Number.isFinite(x) ? Number(exponential(x, digits - 1)) : x;
}

/** Rounds to decimal places. */
export function round(x: number, decimals: number): number {
  if (!Number.isFinite(x) || x === 0) return x;
  const digits = decimals + Math.floor(Math.log10(Math.abs(x))) + 1;
  if (digits > 15) return x;
  return digits > 0 ? signif(x, digits) : Number(fixed(x, decimals));
}

/** Rounds so that what is tiny beside the largest value shows as zero. */
export function zapSmall(values: readonly number[], digits: number): number[] {
  const largest = values.reduce((most, x) => (Number.isFinite(x) ? Math.max(most, Math.abs(x)) : most), 0);
  const decimals = largest > 0 ? Math.max(0, Math.round(digits - Math.log10(largest))) : digits;
  return values.map((x) => round(x, decimals));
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

/** C's `%.ng`. */
export function formatGeneral(x: number, digits: number): string {
  if (!Number.isFinite(x)) return nonFinite(x);
  const { exponent, needed } = measure(x, digits);
  const isScientific = exponent < -4 || exponent >= digits;
  return isScientific ? exponential(x, needed - 1) : fixed(x, Math.max(0, needed - exponent - 1));
}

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
