import type { Chunk } from "../design/model-frame";
import { noDistribution } from "../families/distribution";
import { createRandom } from "../numeric/random";
import { logNormalCdf, normalQuantile } from "../numeric/special";
import type { Fit } from "./fit";
import { hasDistribution, rowDistributions } from "./row-distributions";

const logAdd = (a: number, b: number): number =>
  a === b ? a + Math.LN2 : Math.max(a, b) + Math.log1p(Math.exp(-Math.abs(a - b)));

/** Φ⁻¹ of a probability below one half, from its logarithm. */
function normalScore(logP: number): number {
  if (!(logP < -700 && logP > -Infinity)) return normalQuantile(Math.exp(logP));
  // Newton's method, where the probability itself underflows. The slope of log Φ is all but -z - 1 / z.
  let z = -Math.sqrt(-2 * logP);
  for (let step = 0; step < 4; step++) z += (logNormalCdf(z) - logP) / (z + 1 / z);
  return z;
}

/**
 * Dunn and Smyth's (1996) residuals, which are standard normal if the model is right: Φ⁻¹(F(y)). Where a row is discrete
 * or censored, F(y) is a range, and a point of it is drawn at random. After late entry F is conditional on that.
 */
export function quantileResiduals(fit: Fit, chunk: Chunk, seed = 1): Float64Array {
  if (!hasDistribution(fit.family)) throw noDistribution(fit.family, "Quantile residuals need");
  const { steps, logTails } = rowDistributions(fit, chunk);
  const [y, status, upperEnd, entry] = ["y", ".status", ".upper", ".entry"].map(
    (input): Float64Array | undefined => chunk.numbers[fit.frame.inputs.find(({ name }) => name === input)?.slot ?? -1],
  );
  const times = y as Float64Array;
  const isExact = (row: number): boolean => !status || status[row] === 1;
  // The response lies in (from, to], and an open end is NaN.
  const from = times.map((time, row) =>
    isExact(row) ? time - (steps?.[row] ?? NaN) : status?.[row] === 2 ? NaN : time,
  );
  const to = times.map((time, row) => (status?.[row] === 0 ? NaN : (upperEnd?.[row] ?? time)));
  const [[lowerFrom, upperFrom], [lowerTo, upperTo]] = [from, to].map(logTails);
  const entered = entry && logTails(entry)[1];
  const random = createRandom(seed);
  return times.map((_, row) => {
    const share = random.uniform();
    const mixed = (start: number, end: number): number => logAdd(Math.log1p(-share) + start, Math.log(share) + end);
    let [lower, upper] = Number.isNaN(to[row]) ? [0, -Infinity] : [lowerTo[row], upperTo[row]];
    if (steps || !isExact(row)) {
      const [before, beyond] = Number.isNaN(from[row]) ? [-Infinity, 0] : [lowerFrom[row], upperFrom[row]];
      [lower, upper] = [mixed(before, lower), mixed(beyond, upper)];
    }
    if (entered && entered[row] !== 0) {
      upper -= entered[row];
      lower = Math.log(-Math.expm1(upper));
    }
    return lower < upper ? normalScore(lower) : -normalScore(upper);
  });
}
