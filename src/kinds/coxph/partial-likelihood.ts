import type { Context } from "../../context";
import { countSteps } from "../../deadline";
import type { Chunk } from "../../design/model-frame";
import type { Training } from "../../estimate/training";
import { ONE } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import { constantBasis } from "../../likelihood/basis";
import { localRows, type ChunkedRows } from "../../likelihood/local-rows";
import {
  passOf,
  type CodedBlock,
  type PredictorVariable,
  type Rows,
  type RowVariables,
  type Total,
} from "../../likelihood/pass";
import { predictorsAt, type Columns } from "../../likelihood/problem";
import { diagonalOf } from "../../linalg/curvature";
import type { Evaluation, Order, Problem } from "../../optim/problem";
import type { Task } from "../../task";
import { cumulate, lifeTableOf, scanInOrder, type LifeTable, type RiskSets } from "../survfit/risk-sets";

// Cox's (1972) partial likelihood, from totals by risk set. Efron (1977) takes d tied events one at a time: the j-th of
// them faces the risk set less j / d of each tied row. Breslow's faces it whole.

export type Ties = "efron" | "breslow";

/** The risk sets at some coefficients. Arrays have one number for each set, or one for each set and column. */
export interface Hazards {
  readonly at: Float64Array;
  readonly logLik: number;
  /** Σ weight × risk over the set. */
  readonly total: Float64Array;
  /** The step of the baseline hazard, and the part of it that a row with its event there is spared. */
  readonly hazard: Float64Array;
  readonly spared: Float64Array;
  /** Σ weight / (the total that each event faces)², the variance of that step. */
  readonly variance: Float64Array;
  /** Σ weight × risk × x over the set, and over its events, each divided by `total`. */
  readonly mean: Float64Array;
  readonly eventMean: Float64Array;
  /** Σ weight × u² × (1, f, f²) over the events, where f is j / d and u is `total` over what the event faces. */
  readonly squares: Float64Array;
}

const ETA = predictorOf(0);
const RISK = template("weight * exp(eta)", { eta: ETA });
const EVENT_ETA = template("weight * .status * eta", { eta: ETA });
const EXPECTED = template("risk * .exposure", { risk: RISK });
const MINUS_RESIDUAL = template("expected - weight * .event", { expected: EXPECTED });

/** The rows of a Cox model, with their risk sets as further factors. */
export class RiskRows {
  readonly rows: Rows;
  readonly table: LifeTable;
  /** The factor slot of 2 × exit + status, and that of the entry. */
  readonly outcome: number;
  readonly entry?: number;

  constructor(
    { rows, prepared }: Training,
    readonly sets: RiskSets,
    readonly ties: Ties,
    context: Context,
  ) {
    const { exit, entry, status, times } = sets;
    const outcomes = new Int32Array(exit.length);
    for (let row = 0; row < exit.length; row++) outcomes[row] = 2 * exit[row] + status[row];
    const codes = entry ? [outcomes, entry] : [outcomes];
    // Totals by level read only the number of levels.
    const factors = codes.map((_, i) => ({
      label: "time",
      expr: ONE,
      levels: new Array<string>((2 - i) * times.length),
    }));
    const coded = (chunk: Chunk, first: number): Chunk => ({
      ...chunk,
      codes: [...chunk.codes, ...codes.map((all) => all.subarray(first, first + chunk.length))],
    });
    const data: ChunkedRows = {
      frame: { ...rows.frame, factors: [...rows.frame.factors, ...factors] },
      count: rows.count,
      chunk: prepared.chunk && coded(prepared.chunk, 0),
      scan: (visit) => scanInOrder(rows, (chunk, first) => visit(coded(chunk, first), (row) => first + row)),
    };
    this.rows = localRows(data, context);
    this.table = lifeTableOf(sets);
    this.outcome = rows.frame.factors.length;
    this.entry = entry && this.outcome + 1;
  }
}

/** Minus the log partial likelihood of one linear predictor. An evaluation is two passes. */
export class PartialLikelihood implements Problem {
  readonly order = 2;

  constructor(
    readonly risk: RiskRows,
    readonly columns: Columns,
  ) {}

  *evaluate(at: Float64Array, order: Order): Task<Evaluation> {
    const hazards = yield* this.hazardsAt(at);
    const value = Number.isFinite(hazards.logLik) ? -hazards.logLik : NaN;
    return order === 0 ? { value } : { value, ...(yield* this.derivatives(hazards)) };
  }

  /** The first pass totals the risks by time. Sums from the last time backwards are then those of the risk sets. */
  *hazardsAt(at: Float64Array): Task<Hazards> {
    const { rows, table, outcome, entry, ties } = this.risk;
    const { times, eventRows, riskRows, nEvent } = table;
    const byTime = (by?: number): Total[] =>
      by === undefined ? [] : [{ of: RISK, by }, { of: RISK, left: this.columns.basis, by }]; // prettier-ignore
    const totals = [{ of: EVENT_ETA }, ...byTime(outcome), ...byTime(entry)];
    const [[eventEtas], leaving, leavingX, entering, enteringX] = yield* rows.total(
      passOf(totals, {}, predictorsAt([this.columns], at)),
    );
    const p = at.length;
    const [total, hazard, spared, variance] = Array.from({ length: 4 }, () => new Float64Array(times.length));
    const [mean, eventMean, squares] = [p, p, 3].map((width) => new Float64Array(width * times.length));
    const sumX = new Float64Array(p);
    let [logLik, sum] = [eventEtas, 0];
    for (let set = times.length - 1; set >= 0; set--) {
      const d = eventRows[set], censored = 2 * set * p, dying = censored + p; // prettier-ignore
      countSteps(p + d);
      if (entering) {
        sum -= entering[set];
        for (let j = 0; j < p; j++) sumX[j] -= enteringX[set * p + j];
      }
      if (riskRows[set] === 0) {
        sumX.fill((sum = 0));
        continue;
      }
      total[set] = sum += leaving[2 * set] + leaving[2 * set + 1];
      for (let j = 0; j < p; j++) sumX[j] += leavingX[censored + j] + leavingX[dying + j];
      if (d === 0) continue;

      const weight = nEvent[set] / d, share = leaving[2 * set + 1] / sum; // prettier-ignore
      for (let j = 0; j < p; j++) {
        mean[set * p + j] = sumX[j] / sum;
        eventMean[set * p + j] = leavingX[dying + j] / sum;
      }
      logLik -= nEvent[set] * Math.log(sum);
      for (let j = 0; j < d; j++) {
        const f = ties === "efron" ? j / d : 0, u = 1 / (1 - f * share); // prettier-ignore
        if (f > 0) logLik += weight * Math.log(u);
        hazard[set] += (weight * u) / sum;
        spared[set] += (weight * u * f) / sum;
        squares[3 * set] += weight * u * u;
        squares[3 * set + 1] += weight * u * u * f;
        squares[3 * set + 2] += weight * u * u * f * f;
      }
      variance[set] = squares[3 * set] / sum / sum;
    }
    return { at, logLik, total, hazard, spared, variance, mean, eventMean, squares };
  }

  /** A row's linear predictor, its `.event`, and its `.exposure` to the baseline hazard. Each set counts `multipliers` times. */
  variables({ at, hazard, spared }: Hazards, multipliers?: Float64Array): RowVariables {
    const { table, outcome, entry } = this.risk;
    const cumulative = cumulate(
      table,
      multipliers ? hazard.map((step, set) => step * multipliers[set]) : hazard.slice(),
    );
    const [exposures, events] = [0, 1].map(() => new Float64Array(2 * hazard.length));
    for (let set = 0; set < hazard.length; set++) {
      events[2 * set + 1] = multipliers ? multipliers[set] : 1;
      exposures[2 * set] = cumulative[set];
      exposures[2 * set + 1] = cumulative[set] - events[2 * set + 1] * spared[set];
    }
    const lookUp = (name: string, blocks: CodedBlock[]): PredictorVariable => ({
      name,
      basis: constantBasis,
      coefficients: [],
      blocks,
    });
    const beforeEntry = entry === undefined ? [] : [{ factor: entry, effects: cumulative.map((x) => -x) }];
    const predictors = [
      ...predictorsAt([this.columns], at),
      lookUp(".exposure", [{ factor: outcome, effects: exposures }, ...beforeEntry]),
      lookUp(".event", [{ factor: outcome, effects: events }]),
    ];
    return { predictors };
  }

  /**
   * The second pass. The score is X' times the martingale residuals. The information is X'WX, with each row's expected
   * events as W, less the squares of the risk sets' means. `uncentred` is the diagonal of X'WX alone.
   */
  *derivatives(
    hazards: Hazards,
    multipliers?: Float64Array,
  ): Task<{ gradient: Float64Array; hessian: Float64Array; uncentred: Float64Array }> {
    const [{ basis }, { mean, eventMean, squares }] = [this.columns, hazards];
    const totals = [{ of: MINUS_RESIDUAL, left: basis }, { of: EXPECTED, left: basis, right: basis }]; // prettier-ignore
    const [gradient, hessian] = yield* this.risk.rows.total(passOf(totals, this.variables(hazards, multipliers)));
    const [p, uncentred] = [gradient.length, diagonalOf(hessian)];
    for (let set = 0, first = 0; 3 * set < squares.length; set++, first += p) {
      if (squares[3 * set] === 0) continue;
      countSteps(p * p);
      const times = multipliers ? multipliers[set] : 1;
      const q0 = times * squares[3 * set], q1 = times * squares[3 * set + 1], q2 = times * squares[3 * set + 2]; // prettier-ignore
      for (let i = 0; i < p; i++) {
        const a = q0 * mean[first + i] - q1 * eventMean[first + i];
        const b = q1 * mean[first + i] - q2 * eventMean[first + i];
        for (let j = 0; j <= i; j++) hessian[i * p + j] -= a * mean[first + j] - b * eventMean[first + j];
      }
    }
    for (let i = 0; i < p; i++) for (let j = 0; j < i; j++) hessian[j * p + i] = hessian[i * p + j];
    return { gradient, hessian, uncentred };
  }
}

/** The step of the baseline hazard times the mean of x that it applies to, or with `isSpared` the same of the spared part. */
export function hazardTimesMean({ at, total, mean, eventMean, squares }: Hazards, isSpared = false): Float64Array {
  return mean.map((x, i) => {
    const set = Math.floor(i / at.length), first = 3 * set + Number(isSpared); // prettier-ignore
    return squares[first] && (squares[first] * x - squares[first + 1] * eventMean[i]) / total[set];
  });
}

/** The mean of x that the events of each risk set are compared with. */
export function expectedAtEvents(
  { at, total, hazard, spared, mean, eventMean }: Hazards,
  { nEvent }: LifeTable,
): Float64Array {
  return mean.map((x, i) => {
    const set = Math.floor(i / at.length);
    return nEvent[set] && ((hazard[set] * x - spared[set] * eventMean[i]) * total[set]) / nEvent[set];
  });
}
