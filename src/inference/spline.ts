/** The divided difference of `y` over the points `first` to `last`. */
function divided(x: readonly number[], y: readonly number[], first: number, last: number): number {
  if (first === last) return y[first];
  return (divided(x, y, first + 1, last) - divided(x, y, first, last - 1)) / (x[last] - x[first]);
}

/**
 * `count` evenly spaced points of the cubic spline through four or more points. At each end, its third derivative is that
 * of the cubic through the nearest four (Forsythe, Malcolm and Moler, 1977).
 */
export function interpolate(
  knots: readonly number[],
  y: readonly number[],
  count: number,
): { x: number[]; y: number[] } {
  const last = knots.length - 1;
  const span = knots[last] - knots[0];
  const x = knots.map((knot) => (knot - knots[0]) / span);
  const gap = (i: number): number => x[i + 1] - x[i];

  // The unknowns are a sixth of the second derivative at each knot. Their equations are tridiagonal.
  const equations = x.map((_, i) => {
    if (i === 0) return { before: 0, own: -1, after: 1, right: gap(0) * divided(x, y, 0, 3) };
    if (i === last) return { before: -1, own: 1, after: 0, right: gap(i - 1) * divided(x, y, i - 3, i) };
    const right = divided(x, y, i, i + 1) - divided(x, y, i - 1, i);
    return { before: gap(i - 1), own: 2 * (gap(i - 1) + gap(i)), after: gap(i), right };
  });
  for (let i = 1; i <= last; i++) {
    const [above, row] = [equations[i - 1], equations[i]];
    row.own -= (row.before / above.own) * above.after;
    row.right -= (row.before / above.own) * above.right;
  }
  const bends = new Float64Array(last + 2);
  for (let i = last; i >= 0; i--)
    bends[i] = (equations[i].right - equations[i].after * bends[i + 1]) / equations[i].own;

  const grid = Array.from({ length: count }, (_, i) => i / (count - 1));
  const valueAt = (at: number): number => {
    const i = Math.min(
      last - 1,
      x.findLastIndex((knot) => knot <= at),
    );
    const share = (at - x[i]) / gap(i);
    const bend = (weight: number, k: number): number => weight * y[k] + gap(i) ** 2 * (weight ** 3 - weight) * bends[k];
    return bend(1 - share, i) + bend(share, i + 1);
  };
  return { x: grid.map((at) => knots[0] + at * span), y: grid.map(valueAt) };
}
