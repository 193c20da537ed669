import { countSteps } from "../deadline";

/** JavaScript rounds an exact tie away from zero, where R rounds it to even. */
function roundedToEven(write: (decimals: number) => string, decimals: number): string {
  countSteps(4);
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

/** R's word for a number that is not finite. */
export function nonFinite(x: number): string {
  if (Number.isNaN(x)) return "NA";
  return x > 0 ? "Inf" : "-Inf";
}

/** The power of ten of `x` once rounded to `digits`, and how many of those digits are needed to show it. */
export function measure(x: number, digits: number): { exponent: number; needed: number } {
  const [mantissa, exponent] = exponential(Math.abs(x), digits - 1).split("e");
  return { exponent: Number(exponent), needed: Math.max(1, mantissa.replace(".", "").replace(/0+$/, "").length) };
}

/** C's `%.ng`. */
export function formatGeneral(x: number, digits: number): string {
  if (!Number.isFinite(x)) return nonFinite(x);
  const { exponent, needed } = measure(x, digits);
  const isScientific = exponent < -4 || exponent >= digits;
  return isScientific ? exponential(x, needed - 1) : fixed(x, Math.max(0, needed - exponent - 1));
}
