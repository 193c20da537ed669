import { quiet, type Context } from "../../context";
import type { Chunk, Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { template } from "../../expr/substitute";
import { perFamily, predictorOf, type GlmFamily } from "../../families/family";
import { glmTerms } from "../../families/scoring";
import { basisOf, type Basis } from "../../likelihood/basis";
import { evaluateRows } from "../../likelihood/fused";
import { rowsOfChunk } from "../../likelihood/local-rows";
import type { Rows, RowVariables } from "../../likelihood/pass";
import { addInto, sumOf } from "../../numeric/sums";
import { traceLine } from "../../optim/driver";
import { name, type Expr } from "../../parser/expr";
import { isPauseDue, pause, type Task } from "../../task";
import type { Control } from "../control";
import { workingRegressions } from "../irls";
import { checkResponse } from "../response";
import { linkOf, startVariables } from "../starts";
import { levelsIn } from "./absorber";
import type { AbsorbedEstimate } from "./least-squares";
import { regression, type Regression, type Within } from "./regression";
import { ACCURATE, columnValues, effectsGiven, negligibleIn, withinColumns, type Panel } from "./within";

/** The rows of a GLM whose estimates run to infinity, by their positions. */
export interface Separated {
  readonly separated: readonly number[];
}

type GlmControl = Pick<Control, "epsilon" | "maxIterations" | "trace">;

/** A weighted least-squares problem of IRLS, solved. */
interface WorkingStep {
  readonly within: Within;
  readonly regression: Regression;
  /** The change in the coefficients and then in the effects. */
  readonly change: Float64Array;
  /** The fall in deviance that it promises, and Pearson's χ² where it starts. */
  readonly gain: number;
  readonly pearson: number;
}

const ETA = predictorOf(0);
const STEP = ".step";
const MOST_HALVINGS = 40;
/** The errors of solves, as shares of what they leave: far from the maximum, and when aliased columns are looked for. */
const [ROUGH, ENOUGH_FOR_RANK] = [1e-4, 1e-10];

/** The working weight, the working residual and the deviance. Newton's weight has a floor, which keeps its steps short. */
const termsOf = perFamily((family: GlmFamily) => {
  const { information, observed, score, deviance, edge } = glmTerms(family);
  const { weight, weighted } = workingRegressions(family).startingMeans;
  const ratio = (top: Expr, bottom: Expr): Expr =>
    template("ifelse(bottom > 0, top / bottom, 0 * top)", { top, bottom });
  // A row so far from its fit that its information underflows still has a score.
  const expected = template("pmax(information, 1e-100 * abs(score))", { information, score });
  const curvature = template("pmax(observed, .floor * expected)", { observed: observed.hessian[0][0], expected });
  return {
    byScoring: [expected, ratio(score, expected), deviance],
    byNewton: [curvature, ratio(score, curvature), deviance],
    atStart: [weight, ratio(weighted, weight)],
    moves: [name(STEP), edge],
  };
});

/** A GLM with absorbed factors. Its parameters are a coefficient for each column, and then the effects. */
class AbsorbedGlm {
  readonly #basis: Basis;
  /** What has been taken from each column so far. Each solve starts from the last by working on what that left. */
  readonly #taken: Float64Array[];
  /** The columns that are not aliased, once that is known. */
  #estimated?: readonly number[];
  /** The rows in the order in which they are absorbed, with a last column for the sum of their effects. */
  readonly #chunk: Chunk;

  constructor(
    private readonly panel: Required<Panel>,
    private readonly design: Design,
    private readonly columns: readonly Float64Array[],
    private readonly context: Context,
  ) {
    const [{ chunk, absorber }, { rows }] = [panel.absorbed, panel.absorbed.absorber];
    const used = new Set(design.columns.flatMap(({ factors }) => factors));
    this.#chunk = {
      length: rows.length,
      numbers: [...chunk.numbers.map((values) => rows.sort(values)), new Float64Array(rows.length)],
      codes: chunk.codes.map((codes, slot) => (used.has(slot) ? rows.sort(codes) : new Int32Array())),
    };
    this.#basis = basisOf(design, panel.rows.frame);
    this.#taken = columns.map(() => new Float64Array(absorber.levelCount));
  }

  /** The rows that are fitted. */
  get rows(): Rows {
    return rowsOfChunk(this.panel.rows.frame, this.#chunk, this.context);
  }

  /** Values in each row, where the predictor of that name has the parameters `at`. Only eta has the offset. */
  *evaluate(
    exprs: readonly Expr[],
    at: Float64Array,
    { variable = ETA.name, into, ...variables }: RowVariables & { variable?: string; into?: Float64Array[] } = {},
  ): Task<Float64Array[]> {
    this.context.tick();
    if (isPauseDue()) yield pause();
    const [{ numbers }, { length: width }, { offset }] = [this.#chunk, this.columns, this.design];
    const last = numbers.length - 1;
    this.panel.absorbed.absorber.rows.sumEffects(numbers[last], at.subarray(width));
    if (offset !== undefined && variable === ETA.name) addInto(numbers[last], numbers[offset]);
    const predictors = [{ name: variable, basis: this.#basis, coefficients: at.subarray(0, width), offset: last }];
    return evaluateRows(exprs, { ...variables, predictors }, this.panel.rows.frame, this.#chunk, into);
  }

  /** Regresses the working residual on the factors and the columns. The first call decides which of those are aliased. */
  *step([weights, response]: readonly Float64Array[], share: number, ceiling?: number): Task<WorkingStep> {
    const [{ absorber }, { columns }] = [this.panel.absorbed, this];
    const estimated = this.#estimated ?? [...columns.keys()];
    if (isPauseDue()) yield pause();
    absorber.weigh(weights);
    const [{ effects, squares: pearson, explained }, ...taken] = yield* absorber.absorb(
      [response, ...estimated.map((j) => columns[j])],
      share,
      ceiling,
    );
    taken.forEach((own, k) => addInto(this.#taken[estimated[k]], own.effects));

    const negligible = this.#estimated ? columns.map(() => 0) : taken.map(negligibleIn);
    const within = withinColumns(this.panel.rows.frame, { columns, response, weights }, negligible, this.context);
    const found = yield* regression(within, estimated);
    this.#estimated ??= found.kept;

    const change = new Float64Array(columns.length + effects.length);
    found.kept.forEach((j, k) => (change[j] = found.coefficients[k]));
    change.set(effectsGiven(effects, this.#taken, found), columns.length);
    return { within, regression: found, change, gain: explained + found.explained, pearson };
  }
}

/**
 * Whether a step that gains next to nothing has come to rest. If it moves some rows towards the edge of the response's
 * range and no row any other way, the likelihood rises along it for ever, and those rows are separated.
 */
function judge([moves, edges]: readonly Float64Array[], positions: Int32Array): Separated | "at rest" | "moving" {
  let towards = 0, against = 0, atEdge = 0; // prettier-ignore
  for (let row = 0; row < moves.length; row++) {
    const size = Math.abs(moves[row]);
    if (edges[row] !== 0 && size > atEdge) atEdge = size;
    if (moves[row] * edges[row] > 0) towards = Math.max(towards, size);
    else against = Math.max(against, size);
  }
  if (atEdge < 1e-3) return "at rest";
  if (against > 1e-5 * towards) return "moving";
  const isSeparated = (at: number): boolean => moves[at] * edges[at] > 1e-2 * towards;
  return { separated: [...positions.keys()].filter((row) => isSeparated(positions[row])) };
}

/**
 * IRLS in which each regression absorbs the factors (Correia, Guimarães and Zylkin, 2020). A solve is only as accurate
 * as the next step can use, so that those before the last take a few iterations each. Where scoring is slow, as it is
 * for a gamma response with a long tail, Newton's method takes over.
 */
export function* estimateAbsorbedGlm(
  { rows, absorbed }: Required<Panel>,
  design: Design,
  family: GlmFamily,
  { epsilon = 1e-12, maxIterations = 200, trace }: GlmControl,
  context: Context,
): Task<AbsorbedEstimate | Separated> {
  const columns = yield* columnValues(design, { rows, absorbed }, context);
  const glm = new AbsorbedGlm({ rows, absorbed }, design, columns, context);
  const terms = termsOf(family);
  const { mean } = yield* checkResponse(glm.rows, family, quiet(context));

  // A first step that leaves the family's range is drawn back towards a constant mean.
  let at = new Float64Array(columns.length + absorbed.absorber.levelCount);
  const constant = linkOf(family.parameters[0].link, mean);
  levelsIn(at.subarray(columns.length), absorbed.absorber.factors[0]).fill(Number.isFinite(constant) ? constant : 0);
  const start = yield* glm.evaluate(terms.atStart, at, startVariables(mean));
  if (!Number.isFinite(sumOf(start[0]) + sumOf(start[1]))) throw outOfRange(family);
  let step = yield* glm.step(start, ENOUGH_FOR_RANK);
  const rounding = 1e-26 * step.pearson;
  let [deviance, progress, isNewton] = [Infinity, 1, false];

  const [history, values] = [[] as number[], [...start, new Float64Array(start[0].length)]];
  for (;;) {
    const scalars = new Map([[".floor", Math.min(Math.sqrt(progress), 1)]]);
    for (let halvings = 0; ; halvings++) {
      if (halvings > MOST_HALVINGS) throw outOfRange(family);
      const [next, length] = [at.slice(), 2 ** -halvings];
      for (let j = 0; j < next.length; j++) next[j] += length * step.change[j];
      yield* glm.evaluate(isNewton ? terms.byNewton : terms.byScoring, next, { scalars, into: values });
      const [weight, residual, value] = values.map(sumOf);
      if (!Number.isFinite(weight + residual + value) || value > deviance * (1 + 1e-9) + 1e12 * rounding) continue;
      [at, deviance] = [next, value];
      break;
    }
    history.push(deviance);
    if (trace) context.trace(traceLine(history.length, deviance, "deviance"));

    // Newton's method about squares the gain, as a share of χ², at each step.
    const share = Math.min(Math.max(1e-2 * progress ** 2, ACCURATE), ROUGH);
    const before = progress;
    // One row far from its fit can make χ² as large as it likes, and not the deviance.
    const ceiling = 4 * Math.abs(deviance) + 1e12 * rounding;
    step = yield* glm.step(values, share, ceiling);
    progress = step.gain <= rounding ? 0 : step.gain / Math.min(step.pearson, ceiling);
    const isSlow = progress > before / 10;
    // Where every row is separated, χ² itself vanishes.
    const isSmall = progress <= Math.max(1e-8, epsilon) || (!family.estimatesDispersion && step.gain < 1e-8);
    const state =
      isSmall && (progress <= epsilon || isSlow)
        ? judge(yield* glm.evaluate(terms.moves, step.change, { variable: STEP }), absorbed.absorber.rows.positions)
        : "moving";
    if (typeof state === "object") return state;
    const converged = state === "at rest" && progress <= epsilon && share <= 10 * epsilon;
    if (!converged && history.length < maxIterations) {
      isNewton ||= isSlow && history.length > 3;
      continue;
    }

    if (converged) addInto(at, step.change);
    // The covariance is that of the expected information.
    if (isNewton) step = yield* glm.step(yield* glm.evaluate(terms.byScoring, at, { into: values }), ACCURATE, ceiling);
    const { within, regression: last } = step;
    return {
      within,
      regression: { ...last, coefficients: Float64Array.from(last.kept, (j) => at[j]) },
      effects: at.subarray(columns.length),
      deviance: Math.max(deviance, 0),
      pearson: step.pearson > 1e4 * rounding ? step.pearson : 0,
      iterations: history.length,
      history,
      converged,
    };
  }
}

function outOfRange({ name: family, parameters }: GlmFamily): TildefitError {
  const message = `The fit did not converge: no step keeps every row in the range of the ${family} family with the ${parameters[0].link.name} link and improves on the last.`;
  return new TildefitError("no-convergence", `${message} Try another link.`);
}
