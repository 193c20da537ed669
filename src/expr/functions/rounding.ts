function roundHalfEven(x: number): number {
  const nearest = Math.round(x);
  return nearest - x === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

/** R's `round`: the nearer of the two neighbours with that many decimals, and the even one in a tie. */
export function roundTo(x: number, decimals: number): number {
  if (decimals === 0) return roundHalfEven(x);
  if (x < 0) return -roundTo(-x, decimals);
  if (x === 0 || Math.log10(x) + decimals > 15 || decimals > 308) return x;
  if (decimals < -308) return 0;
  const scale = Number(`1e${decimals}`);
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
  const scale = Number(`1e${Math.abs(decimals)}`);
  return decimals < 0 ? roundHalfEven(x / scale) * scale : roundHalfEven(x * scale) / scale;
}
