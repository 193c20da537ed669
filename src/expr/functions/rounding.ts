/** Read from text, since `10 ** power` can be off in the last bit. */
const POWERS_OF_TEN = Float64Array.from({ length: 617 }, (_, index) => Number(`1e${index - 308}`));

const tenTo = (power: number): number => POWERS_OF_TEN[power + 308] ?? NaN;

function roundHalfEven(x: number): number {
  const nearest = Math.round(x);
  return nearest - x === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

/** R's `round`: the nearer of the two neighbours with that many decimals, and the even one in a tie. */
export function roundTo(x: number, decimals: number): number {
  if (decimals === 0) return roundHalfEven(x);
  return x === 0 ? x : Math.sign(x) * roundPositive(Math.abs(x), decimals);
}

function roundPositive(x: number, decimals: number): number {
  const scale = tenTo(decimals);
  // The product spares most numbers the logarithm.
  if (decimals > 308 || (!(x * scale < 1e14) && Math.log10(x) + decimals > 15)) return x;
  if (decimals < -308) return 0;
  const steps = Math.floor(x * scale);
  const down = steps / scale;
  const up = Math.ceil(x * scale) / scale;
  return x - down < up - x || (x - down === up - x && steps % 2 === 0) ? down : up;
}

/** R's `signif`. */
export function roundToSignificant(x: number, digits: number): number {
  if (x === 0 || !Number.isFinite(x) || digits > 16) return x;
  const decimals = Math.max(digits, 1) - 1 - Math.floor(Math.log10(Math.abs(x)));
  if (Math.abs(decimals) > 308) return Number(x.toPrecision(Math.max(digits, 1)));
  const scale = tenTo(Math.abs(decimals));
  return decimals < 0 ? roundHalfEven(x / scale) * scale : roundHalfEven(x * scale) / scale;
}
