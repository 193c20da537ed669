import { countSteps } from "../../deadline";
import { inSlices, type Task } from "../../task";
import { cumulate } from "../survfit/risk-sets";
import type { RiskRows } from "./risk-rows";

// Efron (1977) takes d tied events one at a time: the j-th of them faces the risk set less f = j / d of each tied row.
// Breslow's faces it whole.

/** The risk sets at some coefficients. Arrays have one number for each set, unless they say otherwise. */
export interface Hazards {
  readonly at: Float64Array;
  /** Where risks would overflow: what is taken from the linear predictors in each set. Its hazards make up for it. */
  readonly shifts?: Float64Array;
  /** Σ weight × log(the total that each event faces). It is NaN if a total has lost its digits. */
  readonly logTotals: number;
  /** Σ weight × risk over the set. */
  readonly total: Float64Array;
  /** The step of the baseline hazard, and the part of it that a row with its event there is spared. */
  readonly hazard: Float64Array;
  readonly spared: Float64Array;
  /** Σ weight × risk × x over a set, or over its tied events, divided by its `total`: a row for each level of the exit. */
  readonly means: Float64Array;
  /** Σ weight × u² × (1, f, f²) over the events, where u is `total` over what the event faces. */
  readonly squares: Float64Array;
}

/** Within this factor of 1, the square of a total is in range. */
const LARGEST_TOTAL = 1e100;
/** Rows that enter late are subtracted, so a total this far below an earlier one is mostly rounding. */
const CANCELLED = 1e-11;

/** Σ weight × risk by exit and by entry, and then the same times x. A value and a gradient need none of the last. */
export type RiskTotals = readonly [Float64Array, Float64Array?, Float64Array?, Float64Array?];

/** Sums from the last time backwards are those of the risk sets. */
export function* hazardsOf(
  { table: { times, eventRows, nEvent }, tied, staying }: RiskRows,
  at: Float64Array,
  [leaving, entering, means = new Float64Array(), enteringX]: RiskTotals,
  shifts?: Float64Array,
): Task<Hazards> {
  const p = means.length / leaving.length;
  const [total, hazard, spared, squares] = [1, 1, 1, 3].map((width) => new Float64Array(width * times.length));
  const [sumX, running] = [new Float64Array(p), { sum: 0, largest: 0, logTotals: 0 }];
  yield* inSlices(times.length, (from, to) => {
    let { sum, largest, logTotals } = running;
    for (let set = times.length - 1 - from; set >= times.length - to; set--) {
      const d = eventRows[set], tie = tied[set]; // prettier-ignore
      countSteps(p + d);
      if (staying[set] === 0) sumX.fill((sum = largest = 0));
      else if (entering) {
        sum -= entering[set];
        for (let j = 0; j < p; j++) sumX[j] -= enteringX![set * p + j];
      }
      if (d === 0) continue;

      const carried = shifts && staying[set] > 0 ? Math.exp(shifts[set + 1] - shifts[set]) : 1;
      total[set] = sum = carried * sum + leaving[set] + (tie && leaving[tie]);
      const inverse = 1 / sum;
      for (let j = 0; j < p; j++) {
        sumX[j] = carried * sumX[j] + means[set * p + j] + (tie && means[tie * p + j]);
        means[set * p + j] = sumX[j] * inverse;
        if (tie) means[tie * p + j] *= inverse;
      }
      largest = Math.max(largest, sum);
      const isSound = sum < LARGEST_TOTAL && sum > 1 / LARGEST_TOTAL && !(entering && sum < CANCELLED * largest);

      const steps = tie ? d : 1, weight = nEvent[set] / steps, share = tie && leaving[tie] * inverse; // prettier-ignore
      let product = 1, u1 = 0, u1f = 0, u2 = 0, u2f = 0, u2ff = 0; // prettier-ignore
      for (let j = 0; j < steps; j++) {
        const f = j / d, u = 1 / (1 - f * share); // prettier-ignore
        u1 += u;
        u1f += u * f;
        u2 += u * u;
        u2f += u * u * f;
        u2ff += u * u * f * f;
        // One logarithm serves many events.
        if ((product *= u) < LARGEST_TOTAL && j < steps - 1) continue;
        if (product > 1) logTotals -= weight * Math.log(product);
        product = 1;
      }
      logTotals += isSound ? nEvent[set] * Math.log(sum) : NaN;
      hazard[set] = weight * u1 * inverse;
      spared[set] = weight * u1f * inverse;
      squares[3 * set] = weight * u2;
      squares[3 * set + 1] = weight * u2f;
      squares[3 * set + 2] = weight * u2ff;
    }
    Object.assign(running, { sum, largest, logTotals });
  });
  return { at, shifts, logTotals: running.logTotals, total, hazard, spared, means, squares };
}

/** Sums steps over the sets so far, in place. Each is in the units of its own set's hazard, to some power. */
export function cumulateSteps({ table }: RiskRows, { shifts }: Hazards, steps: Float64Array, power = 1): Float64Array {
  const carried = shifts?.map((shift, set) => Math.exp(power * (shift - shifts[set - 1])));
  return cumulate(table, steps, steps.length / table.times.length, carried);
}

/** For each set with events, a × (its mean of x) − b × (its tied events' part of that mean). */
function combinedMeans({ tied }: RiskRows, hazards: Hazards, amounts: (set: number) => [number, number]): Float64Array {
  const [{ total, means }, p] = [hazards, hazards.at.length];
  const combined = new Float64Array(p * total.length);
  for (let set = 0; set < total.length; set++) {
    if (total[set] === 0) continue;
    const [a, b] = amounts(set);
    for (let j = 0; j < p; j++)
      combined[set * p + j] = a * means[set * p + j] - (tied[set] && b * means[tied[set] * p + j]);
  }
  return combined;
}

/** The step of the baseline hazard times the mean of x that it applies to, or with `isSpared` the same of the spared part. */
export function hazardTimesMean(risk: RiskRows, hazards: Hazards, isSpared = false): Float64Array {
  const [{ total, squares }, power] = [hazards, Number(isSpared)];
  return combinedMeans(risk, hazards, (set) => [
    squares[3 * set + power] / total[set],
    squares[3 * set + power + 1] / total[set],
  ]);
}

/** The mean of x that the events of each risk set are compared with. */
export function expectedAtEvents(risk: RiskRows, hazards: Hazards): Float64Array {
  const [{ total, hazard, spared }, { nEvent }] = [hazards, risk.table];
  return combinedMeans(risk, hazards, (set) => [
    (hazard[set] * total[set]) / nEvent[set],
    (spared[set] * total[set]) / nEvent[set],
  ]);
}
