import { countSteps } from "../../deadline";
import { template } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import { constantBasis } from "../../likelihood/basis";
import { evaluateRows } from "../../likelihood/fused";
import { passOf, type CodedBlock, type PredictorVariable, type RowVariables, type Total } from "../../likelihood/pass";
import { predictorsAt, type Columns } from "../../likelihood/problem";
import { diagonalOf } from "../../linalg/curvature";
import { crossInto } from "../../numeric/products";
import type { Evaluation, Order, Problem } from "../../optim/problem";
import type { Expr } from "../../parser/expr";
import { isPauseDue, pause, type Task } from "../../task";
import { scanInOrder } from "../survfit/risk-sets";
import { cumulateSteps, hazardsOf, type Hazards, type RiskTotals } from "./hazards";
import type { RiskRows } from "./risk-rows";

const ETA = predictorOf(0);
const RISK = template("weight * exp(eta)", { eta: ETA });
const EVENT_ETA = template("weight * .status * eta", { eta: ETA });
const EXPECTED = template("risk * .exposure", { risk: RISK });
const MINUS_RESIDUAL = template("expected - weight * .status * .multiplier", { expected: EXPECTED });

/** How many risk sets' means are multiplied at a time. Columns a power of 2 apart would compete for the cache. */
const SLICE = 1000;

const lookUp = (name: string, blocks: CodedBlock[]): PredictorVariable => ({
  name,
  basis: constantBasis,
  coefficients: [],
  blocks,
});

/** Minus Cox's (1972) log partial likelihood, from totals by risk set. An evaluation is two passes. */
export class PartialLikelihood implements Problem {
  readonly order = 2;

  constructor(
    readonly risk: RiskRows,
    readonly columns: Columns,
  ) {}

  *evaluate(at: Float64Array, order: Order): Task<Evaluation> {
    const hazards = yield* this.hazardsAt(at, order === 2);
    const value = -hazards.logLik;
    if (order !== 1) return order === 0 ? { value } : { value, ...(yield* this.derivatives(hazards)) };
    const totals = [{ of: MINUS_RESIDUAL, left: this.columns.basis }];
    return { value, gradient: (yield* this.risk.rows.total(passOf(totals, this.variables(hazards))))[0] };
  }

  /** The first pass totals the risks by time. If they are out of range it is made again, with shifts. */
  *hazardsAt(at: Float64Array, withMeans = true, shifts?: Float64Array): Task<Hazards & { logLik: number }> {
    const { rows, exit, entry } = this.risk;
    const plain = (entry === undefined ? [exit] : [exit, entry]).map((by): Total => ({ of: RISK, by }));
    const timesX = withMeans ? plain.map((total) => ({ ...total, left: this.columns.basis })) : [];
    const pass = passOf([{ of: EVENT_ETA }, ...plain, ...timesX], {}, this.#predictors(at, shifts));
    const [[eventEtas], leaving, ...more] = yield* rows.total(pass);
    const sums: RiskTotals = entry === undefined ? [leaving, undefined, more[0]] : [leaving, more[0], more[1], more[2]];
    const hazards = yield* hazardsOf(this.risk, at, sums, shifts);
    const logLik = eventEtas - hazards.logTotals;
    if (!Number.isNaN(logLik) || shifts) return { ...hazards, logLik };
    return yield* this.hazardsAt(at, withMeans, yield* this.#shiftsAt(at));
  }

  /** A row's linear predictor, and its `.exposure` to the baseline hazard. Each set counts `multipliers` times. */
  variables(hazards: Hazards, multipliers?: Float64Array): RowVariables {
    const [{ at, shifts, hazard, spared }, { entry }] = [hazards, this.risk];
    const counted = (steps: Float64Array): Float64Array =>
      multipliers ? steps.map((step, set) => step * multipliers[set]) : steps.slice();
    const cumulative = cumulateSteps(this.risk, hazards, counted(hazard));
    const beforeEntry = entry === undefined ? [] : [{ factor: entry, effects: cumulative.map((x) => -x) }];
    const predictors = [
      ...this.#predictors(at, shifts),
      lookUp(".exposure", [this.#byExit(cumulative, counted(spared)), ...beforeEntry]),
    ];
    return multipliers
      ? { predictors: [...predictors, lookUp(".multiplier", [this.#byExit(multipliers)])] }
      : { predictors, scalars: new Map([[".multiplier", 1]]) };
  }

  /**
   * The second pass. The score is X' times the martingale residuals. The information is X'WX, with each row's expected
   * events as W, less the squares of the risk sets' means. `uncentred` is the diagonal of X'WX alone.
   */
  *derivatives(
    hazards: Hazards,
    multipliers?: Float64Array,
  ): Task<{ gradient: Float64Array; hessian: Float64Array; uncentred: Float64Array }> {
    const { basis } = this.columns;
    const totals = [{ of: MINUS_RESIDUAL, left: basis }, { of: EXPECTED, left: basis, right: basis }]; // prettier-ignore
    const [gradient, hessian] = yield* this.risk.rows.total(passOf(totals, this.variables(hazards, multipliers)));
    const uncentred = diagonalOf(hessian);
    for (let from = 0; from < hazards.total.length; from += SLICE) {
      subtractSquaredMeans(hessian, this.risk, hazards, from, multipliers);
      if (isPauseDue()) yield pause();
    }
    return { gradient, hessian, uncentred };
  }

  /** An expression's value in every row. By default it is the linear predictor. */
  *rowValues(variables: RowVariables, expr: Expr = ETA): Task<Float64Array> {
    const { rows } = this.risk;
    const values = new Float64Array(rows.count);
    yield* scanInOrder(rows, (chunk, first) =>
      values.set(evaluateRows([expr], variables, rows.frame, chunk)[0], first),
    );
    return values;
  }

  etasAt(at: Float64Array): Task<Float64Array> {
    return this.rowValues({ predictors: this.#predictors(at) });
  }

  /** The largest linear predictor in each risk set, or with late entry in its stratum. */
  *#shiftsAt(at: Float64Array): Task<Float64Array> {
    const [etas, { times, exit, entry }] = [yield* this.etasAt(at), this.risk.sets];
    const shifts = times.map(() => -Infinity);
    exit.forEach((set, row) => (shifts[set] = Math.max(shifts[set], etas[row])));
    for (let set = times.length - 1; set > 0; set--)
      if (times[set] > -Infinity) shifts[set - 1] = Math.max(shifts[set - 1], shifts[set]);
    for (let set = 1; entry && set < times.length; set++) if (times[set] > -Infinity) shifts[set] = shifts[set - 1];
    return shifts;
  }

  #predictors(at: Float64Array, shifts?: Float64Array): PredictorVariable[] {
    return predictorsAt([{ ...this.columns, blocks: shifts && [this.#byExit(shifts.map((x) => -x))] }], at);
  }

  /** Gives each row the value of the last set that it is in, less `spared` if its event is tied. */
  #byExit(values: Float64Array, spared?: Float64Array): CodedBlock {
    const { rows, exit, tied } = this.risk;
    const effects = new Float64Array(rows.frame.factors[exit].levels.length);
    effects.set(values);
    for (let set = 0; set < tied.length; set++) if (tied[set]) effects[tied[set]] = values[set] - (spared?.[set] ?? 0);
    return { factor: exit, effects };
  }
}

/** Takes Σ weight × u² × (m − f e)(m − f e)' from a matrix, over a slice of the sets. e is the tied events' part of m. */
function subtractSquaredMeans(
  matrix: Float64Array,
  { tied }: RiskRows,
  { at: { length: p }, means, squares }: Hazards,
  from: number,
  multipliers?: Float64Array,
): void {
  const to = Math.min(from + SLICE, tied.length);
  const count = tied.subarray(from, to).reduce((sum, tie) => sum + Math.sign(tie), to - from);
  const [plain, weighted, product] = [count, count, p].map((length) => new Float64Array(p * length));
  for (let set = from, row = 0; set < to; row += tied[set++] ? 2 : 1) {
    const times = multipliers ? multipliers[set] : 1, tie = tied[set]; // prettier-ignore
    const q0 = times * squares[3 * set], q1 = times * squares[3 * set + 1], q2 = times * squares[3 * set + 2]; // prettier-ignore
    for (let j = 0, cell = row; j < p && q0 !== 0; j++, cell += count) {
      const m = (plain[cell] = means[set * p + j]), e = tie && (plain[cell + 1] = means[tie * p + j]); // prettier-ignore
      weighted[cell] = q0 * m - q1 * e;
      if (tie) weighted[cell + 1] = q2 * e - q1 * m;
    }
  }
  const columnsOf = (all: Float64Array): Float64Array[] =>
    Array.from({ length: p }, (_, j) => all.subarray((j * all.length) / p, ((j + 1) * all.length) / p));
  crossInto(columnsOf(product), columnsOf(plain), columnsOf(weighted), () => countSteps(count * p));
  for (let i = 0; i < p; i++) for (let j = 0; j <= i; j++) matrix[j * p + i] = matrix[i * p + j] -= product[i * p + j];
}
