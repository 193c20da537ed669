import type { Context } from "../../context";
import type { DataFrame } from "../../data/frame";
import { countSteps } from "../../deadline";
import type { Chunk } from "../../design/model-frame";
import { evaluateNewRows } from "../../design/new-rows";
import { TildefitError } from "../../errors";
import { namesIn } from "../../expr/substitute";
import { newRowsOf } from "../../fitted/new-rows";
import type { Prediction } from "../../fitted/predict";
import { curveOf, type CurveIntervals, type SurvivalCurve } from "../survfit/curve";
import { countsIn, lastAtOrBefore } from "../survfit/risk-sets";
import type { CoxFit } from "./cox-fit";
import { centredColumns } from "./residuals";

/** Rows that hazards are predicted for: their centred columns, their linear predictors and, if they are known, their strata. */
interface Subjects {
  readonly columns: readonly Float64Array[];
  readonly etas: Float64Array;
  readonly strata?: Int32Array;
}

function subjectsOf(
  { workingCoefficients }: CoxFit,
  columns: Float64Array[],
  offsets: Float64Array,
  strata?: Int32Array,
): Subjects {
  const etas = offsets.map((offset, row) =>
    columns.reduce((eta, x, j) => eta + x[row] * workingCoefficients[j], offset),
  );
  return { columns, etas, strata };
}

export function subjectsIn(fit: CoxFit, chunk: Chunk): Subjects {
  const { predictors: [{ design, basis, offset }], cox: { centres, strata = -1 } } = fit; // prettier-ignore
  const columns = centredColumns(design, basis.kept, centres, fit.frame, chunk);
  const codes = chunk.codes[strata]?.length ? chunk.codes[strata] : undefined;
  return subjectsOf(fit, columns, chunk.numbers[offset ?? -1] ?? new Float64Array(chunk.length), codes);
}

/** One subject with these values of the columns. */
function subjectAt(fit: CoxFit, values: readonly number[]): Subjects {
  const { centres, offset } = fit.cox;
  const columns = fit.predictors[0].basis.kept.map((j) => Float64Array.of(values[j] - centres[j]));
  return subjectsOf(fit, columns, Float64Array.of(offset));
}

/** A subject's hazard after one risk set and up to another, and its standard error (Tsiatis, 1981). */
function hazardBetween(
  fit: CoxFit,
  { columns, etas }: Subjects,
  row: number,
  from: number,
  to: number,
): [number, number] {
  const [{ hazard, variance, means, shifts }, p] = [fit.cox.statistics().baseline, columns.length];
  const carried = shifts ? Math.exp(shifts[to] - shifts[from]) : 1;
  const gained = hazard[to] - carried * hazard[from];
  const slopes = columns.map((x, j) => x[row] * gained - (means[to * p + j] - carried * means[from * p + j]));
  countSteps(p * p);
  let sum = variance[to] - carried * carried * variance[from];
  for (let i = 0; i < p; i++) for (let j = 0; j < p; j++) sum += slopes[i] * fit.covariance[i * p + j] * slopes[j];
  // A hazard of 0 stays so at a risk that overflows.
  const timesRisk = (x: number): number => Math.exp(etas[row] - (shifts?.[to] ?? 0) + Math.log(x));
  return [timesRisk(gained), timesRisk(Math.sqrt(sum))];
}

function curvesOf(fit: CoxFit, subjects: Subjects, intervals: CurveIntervals, context: Context): SurvivalCurve[] {
  const { baseline } = fit.cox.statistics();
  const [levels, count] = [fit.frame.factors[fit.cox.strata ?? -1]?.levels, subjects.etas.length];
  const curveFor = (row: number, stratum: number, labels: Pick<SurvivalCurve, "name" | "row">): SurvivalCurve => {
    const [counts, first] = [countsIn(baseline, stratum), baseline.starts[stratum]];
    context.allocate(10 * counts.time.length);
    const hazards = Array.from(counts.time, (_, i) => hazardBetween(fit, subjects, row, first, first + 1 + i));
    const [cumhaz, stdErr] = [0, 1].map((part) => Float64Array.from(hazards, (pair) => pair[part]));
    const parts = { ...labels, n: baseline.sizes[stratum], ...counts, cumhaz, stdErr, stdChaz: stdErr };
    return curveOf(
      parts,
      cumhaz.map((x) => -x),
      intervals,
    );
  };
  return [...subjects.etas.keys()].flatMap((row) =>
    subjects.strata
      ? curveFor(row, subjects.strata[row], { name: String(row + 1) })
      : baseline.sizes.map((_, stratum) =>
          curveFor(row, stratum, { name: levels?.[stratum], row: count > 1 ? row : undefined }),
        ),
  );
}

/** The curves of new rows: in each row's own stratum if they have one, and otherwise in every stratum. */
export function predictedCurves(
  fit: CoxFit,
  data: DataFrame | undefined,
  intervals: CurveIntervals,
  context: Context,
): SurvivalCurve[] {
  if (!data) return curvesOf(fit, subjectAt(fit, fit.cox.means), intervals, context);
  const { frame, predictors, cox } = fit;
  const hasStrata =
    cox.strata !== undefined &&
    [...namesIn(frame.factors[cox.strata].expr)].every((column) => data.names.includes(column));
  const chunk = hasStrata
    ? newRowsOf(fit, data, context)
    : evaluateNewRows(frame, [predictors[0].design], data, context);
  const subjects = subjectsIn(fit, chunk);
  const gap = subjects.etas.findIndex((eta, row) => Number.isNaN(eta) || subjects.strata?.[row] === -1);
  if (gap >= 0 || chunk.length === 0)
    throw new TildefitError(
      "bad-data",
      `A curve needs a complete row of newdata, and row ${Math.max(gap, 0) + 1} is not one.`,
    );
  return curvesOf(fit, subjects, intervals, context);
}

/** The curve in each stratum at the columns' means, or at zero. */
export function baselineCurves(fit: CoxFit, centered: boolean, context: Context): SurvivalCurve[] {
  return curvesOf(
    fit,
    subjectAt(
      fit,
      fit.cox.means.map((mean) => (centered ? mean : 0)),
    ),
    {},
    context,
  );
}

/** The events that each row is expected to have in its time at risk. */
export function expectedEvents(fit: CoxFit, chunk: Chunk): Prediction {
  const [subjects, { times, starts }] = [subjectsIn(fit, chunk), fit.cox.statistics().baseline];
  const [time, entry] = ["y", ".entry"].map(
    (wanted) => chunk.numbers[fit.frame.inputs.find(({ name }) => name === wanted)?.slot ?? -1],
  );
  const [expected, seFit] = [0, 1].map(() => new Float64Array(chunk.length).fill(NaN));
  for (let row = 0; row < chunk.length; row++) {
    const [stratum, start] = [subjects.strata?.[row] ?? 0, entry?.[row] ?? -Infinity];
    if (stratum < 0 || Number.isNaN(start) || Number.isNaN(time[row])) continue;
    const [from, to] = [start, time[row]].map((at) => lastAtOrBefore(times, at, starts[stratum], starts[stratum + 1]));
    [expected[row], seFit[row]] = hazardBetween(fit, subjects, row, from, to);
  }
  return { fit: expected, seFit };
}
