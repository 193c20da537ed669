import { countSteps } from "../../deadline";
import { valuesOf } from "../../design/design";
import type { Chunk, Design, ModelFrame } from "../../design/model-frame";
import { template } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import { evaluateRows } from "../../likelihood/fused";
import { groupRows } from "../../numeric/grouping";
import { sumOfProducts } from "../../numeric/sums";
import type { Expr } from "../../parser/expr";
import type { Task } from "../../task";
import { scanInOrder } from "../survfit/risk-sets";
import { cumulateSteps, expectedAtEvents, hazardTimesMean, type Hazards } from "./hazards";
import type { PartialLikelihood } from "./partial-likelihood";

export const MARTINGALE = template(".status - exp(eta) * .exposure", { eta: predictorOf(0) });
const RISK = template("exp(eta)", { eta: predictorOf(0) });

/** A partial likelihood at some coefficients, and what was taken from each column of its design. */
export interface CoxState {
  readonly likelihood: PartialLikelihood;
  readonly hazards: Hazards;
  readonly design: Design;
  readonly centres: readonly number[];
}

/** The values of the columns that were estimated, less their centres. */
export function centredColumns(
  design: Design,
  kept: readonly number[],
  centres: readonly number[],
  frame: ModelFrame,
  chunk: Chunk,
): Float64Array[] {
  const columns = valuesOf(
    kept.map((j) => design.columns[j]),
    frame,
    chunk,
  );
  return Array.from(columns, (values, k) => values.map((x) => x - centres[kept[k]]));
}

/** An expression's value in every row. */
export const rowValuesAt = ({ likelihood, hazards }: CoxState, expr: Expr): Task<Float64Array> =>
  likelihood.rowValues(likelihood.variables(hazards), expr);

/** Visits each row's share of the score, ∫ (x − mean(t)) dM(t), before its weight (Therneau and Grambsch, 2000, 4.5). */
function visitScores(state: CoxState, visit: (columns: Float64Array[], first: number) => void): Task<void> {
  const { likelihood, hazards, design, centres } = state;
  const [{ risk }, { rows, sets }] = [likelihood, likelihood.risk];
  const [p, variables] = [hazards.at.length, likelihood.variables(hazards)];
  const cumulative = cumulateSteps(risk, hazards, hazardTimesMean(risk, hazards));
  const [spared, expected] = [hazardTimesMean(risk, hazards, true), expectedAtEvents(risk, hazards)];
  return scanInOrder(rows, (chunk, first) => {
    const [residuals, risks] = evaluateRows([MARTINGALE, RISK], variables, rows.frame, chunk);
    const columns = centredColumns(design, likelihood.columns.basis.kept, centres, rows.frame, chunk);
    columns.forEach((x, j) => {
      countSteps(x.length);
      for (let row = 0; row < x.length; row++) {
        const exit = sets.exit[first + row] * p + j, event = sets.status[first + row]; // prettier-ignore
        const exposure =
          cumulative[exit] - event * spared[exit] - (sets.entry ? cumulative[sets.entry[first + row] * p + j] : 0);
        x[row] = residuals[row] * x[row] - event * expected[exit] + risks[row] * exposure;
      }
    });
    visit(columns, first);
  });
}

/** Σ uu' over the clusters, where u is a cluster's score. Without clusters each row is one. */
export function* scoreVariance(state: CoxState, clusters?: Int32Array): Task<Float64Array> {
  const [p, { weights }] = [state.hazards.at.length, state.likelihood.risk.sets];
  const variance = new Float64Array(p * p);
  const add = (columns: Float64Array[]): void =>
    columns.forEach((a, i) => columns.forEach((b, j) => (variance[i * p + j] += sumOfProducts(a, 0, b, 0, a.length))));
  const count = clusters ? clusters.reduce((most, code) => Math.max(most, code + 1), 0) : 0;
  const totals = Array.from({ length: p }, () => new Float64Array(count));
  yield* visitScores(state, (columns, first) => {
    const weighted = weights
      ? columns.map((scores) => scores.map((score, row) => score * weights[first + row]))
      : columns;
    if (!clusters) return add(weighted);
    weighted.forEach((scores, j) => scores.forEach((score, row) => (totals[j][clusters[first + row]] += score)));
  });
  add(totals);
  return variance;
}

/** Schoenfeld's (1982) residuals, by column: each event's x less the mean of its risk set, in order of stratum and time. */
export function* schoenfeldResiduals(state: CoxState): Task<{ events: Int32Array; columns: Float64Array[] }> {
  const { likelihood, hazards, design, centres } = state;
  const { rows, table, sets } = likelihood.risk;
  const [p, expected] = [hazards.at.length, expectedAtEvents(likelihood.risk, hazards)];
  const grouped = groupRows(
    sets.exit.map((set, row) => (sets.status[row] ? set : -1)),
    table.times.length,
  );
  const events = grouped.rows.subarray(0, grouped.starts[table.times.length]);
  const places = new Int32Array(rows.count);
  events.forEach((row, place) => (places[row] = place));
  const columns = Array.from({ length: p }, () => new Float64Array(events.length));
  yield* scanInOrder(rows, (chunk, first) =>
    centredColumns(design, likelihood.columns.basis.kept, centres, rows.frame, chunk).forEach((x, j) => {
      for (let row = first; row < first + x.length; row++)
        if (sets.status[row]) columns[j][places[row]] = x[row - first] - expected[sets.exit[row] * p + j];
    }),
  );
  return { events, columns };
}

/** These columns times a symmetric matrix. */
export function timesMatrix(columns: readonly Float64Array[], matrix: Float64Array): Float64Array[] {
  return columns.map(({ length }, j) => {
    const product = new Float64Array(length);
    columns.forEach((column, k) => {
      const amount = matrix[j * columns.length + k];
      for (let row = 0; row < length; row++) product[row] += amount * column[row];
    });
    return product;
  });
}

/** The scores of all the rows, by column. */
export function* scoreResiduals(state: CoxState): Task<Float64Array[]> {
  const all = Array.from(state.hazards.at, () => new Float64Array(state.likelihood.risk.rows.count));
  yield* visitScores(state, (columns, first) => columns.forEach((scores, j) => all[j].set(scores, first)));
  return all;
}
