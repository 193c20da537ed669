import type { Context } from "../../context";
import type { Design } from "../../design/model-frame";
import type { Task } from "../../task";
import type { Absorbed } from "./absorber";
import { twoStageLeastSquares, type Instrumented, type TwoStages } from "./instruments";
import { regression, sumOfSquares, type Regression, type Within } from "./regression";
import {
  ACCURATE,
  columnValues,
  effectsGiven,
  inputIn,
  negligibleIn,
  plainColumns,
  withinColumns,
  type Panel,
} from "./within";

/** A regression beside absorbed factors, as its last weighted least-squares problem left it. */
export interface AbsorbedEstimate {
  readonly within: Within;
  readonly regression: Regression;
  readonly effects?: Float64Array;
  readonly deviance: number;
  /** Pearson's χ², which is 0 if the fit is exact but for rounding. */
  readonly pearson: number;
  readonly iterations: number;
  readonly history: readonly number[];
  readonly converged: boolean;
}

/** The same by least squares, with the sum of squares that the factors alone leave. */
export interface LinearEstimate extends AbsorbedEstimate {
  readonly withinSquares: number;
  readonly twoStages?: TwoStages;
}

/** Least squares on what the factors leave of each column, which has the same slopes (Frisch and Waugh, 1933). */
export function* estimateLinear(
  { rows, absorbed }: Panel,
  design: Design,
  instrumented: Instrumented | undefined,
  context: Context,
): Task<LinearEstimate> {
  let within = plainColumns(rows, design);
  let taken: Absorbed[] = [];
  if (absorbed) {
    const [{ chunk, absorber }, { frame }] = [absorbed, rows];
    const columns = yield* columnValues(design, { rows, absorbed }, context);
    const [y, prior, offset] = [
      inputIn(frame, chunk, "y")!,
      inputIn(frame, chunk, "weight"),
      chunk.numbers[design.offset ?? -1],
    ];
    const response = absorber.rows.sort(offset ? y.map((value, row) => value - offset[row]) : y);
    const weights = prior && absorber.rows.sort(prior);
    absorber.weigh(weights);
    taken = yield* absorber.absorb([...columns, response], ACCURATE);
    within = withinColumns(frame, { columns, response, weights }, taken.map(negligibleIn), context);
  }
  const twoStages = instrumented && (yield* twoStageLeastSquares(within, instrumented));
  const found = twoStages ?? (yield* regression(within, [...within.columns.keys()]));
  const deviance = yield* sumOfSquares(within, found.residual);
  const withinSquares = twoStages ? yield* sumOfSquares(within, within.response) : deviance + found.explained;

  const ofResponse = taken.at(-1);
  const rounding = ofResponse
    ? 1e-13 * withinSquares + 1e-18 * ofResponse.centred + 1e-28 * ofResponse.squares
    : 1e-26 * withinSquares;
  const ofColumns = taken.map(({ effects }) => effects);
  return {
    within,
    regression: found,
    twoStages,
    effects: ofResponse && effectsGiven(ofResponse.effects, ofColumns, found),
    deviance,
    pearson: deviance > rounding ? deviance : 0,
    withinSquares,
    iterations: 1,
    history: [deviance],
    converged: true,
  };
}
