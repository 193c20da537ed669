import { quiet, type Context } from "../../context";
import type { Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { template } from "../../expr/substitute";
import { perFamily, predictorOf, type GlmFamily } from "../../families/family";
import { glmTerms } from "../../families/scoring";
import { basisOf, type Basis } from "../../likelihood/basis";
import { evaluateRows } from "../../likelihood/fused";
import type { PredictorVariable, Rows, RowVariables } from "../../likelihood/pass";
import { addInto, sumOf } from "../../numeric/sums";
import { traceLine } from "../../optim/driver";
import { name, type Expr } from "../../parser/expr";
import { isPauseDue, pause, type Task } from "../../task";
import type { Control } from "../control";
import { workingRegressions } from "../irls";
import { checkResponse } from "../response";
import { linkOf, startVariables } from "../starts";
import { levelsIn } from "./absorber";
import type { AbsorbedEstimate, Panel } from "./least-squares";
import { regression, type Regression, type Within } from "./regression";
import { ACCURATE, columnValues, effectsGiven, negligibleIn, withinColumns } from "./within";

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

/** The working weight and the working residual, at eta and at the starting means, and the deviance. */
const termsOf = perFamily((family: GlmFamily) => {
  const { information, score, deviance, edge } = glmTerms(family);
  const { weight, weighted } = workingRegressions(family).startingMeans;
  const ratio = (top: Expr, bottom: Expr): Expr =>
    template("ifelse(bottom > 0, top / bottom, 0 * top)", { top, bottom });
  return {
    atEta: [information, ratio(score, information), deviance],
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

  constructor(
    private readonly rows: Rows,
    private readonly absorbed: NonNullable<Panel["absorbed"]>,
    private readonly design: Design,
    private readonly columns: readonly Float64Array[],
    private readonly context: Context,
  ) {
    this.#basis = basisOf(design, rows.frame);
    this.#taken = columns.map(() => new Float64Array(absorbed.absorber.levelCount));
  }

  predictor(at: Float64Array, variable = ETA.name): PredictorVariable {
    const [{ absorber, slots }, width] = [this.absorbed, this.columns.length];
    const blocks = absorber.factors.map((factor, k) => ({
      factor: slots[k],
      effects: levelsIn(at.subarray(width), factor),
    }));
    const offset = variable === ETA.name ? this.design.offset : undefined;
    return { name: variable, basis: this.#basis, coefficients: at.subarray(0, width), blocks, offset };
  }

  *evaluate(exprs: readonly Expr[], variables: RowVariables): Task<Float64Array[]> {
    this.context.tick();
    if (isPauseDue()) yield pause();
    return evaluateRows(exprs, variables, this.rows.frame, this.absorbed.chunk);
  }

  /** Regresses the working residual on the columns and the factors. The first call decides which columns are aliased. */
  *step([weights, response]: readonly Float64Array[], share: number): Task<WorkingStep> {
    const [{ absorber, chunk }, { columns }, estimated] = [
      this.absorbed,
      this,
      this.#estimated ?? [...this.columns.keys()],
    ];
    yield* absorber.weigh(weights);
    const taken = yield* absorber.absorb([...estimated.map((j) => columns[j]), response], share);
    estimated.forEach((j, k) => addInto(this.#taken[j], taken[k].effects));
    const negligible = this.#estimated ? columns.map(() => 0) : taken.map(negligibleIn);
    const within = withinColumns(this.rows.frame, chunk, { columns, response, weights }, negligible, this.context);
    const solved = yield* regression(
      within,
      estimated.map((j) => within.columns[j]),
    );
    const found = { ...solved, kept: solved.kept.map((k) => estimated[k]) };
    this.#estimated ??= found.kept;

    const { effects, squares: pearson, explained } = taken[estimated.length];
    const change = new Float64Array(columns.length + effects.length);
    found.kept.forEach((j, k) => (change[j] = found.coefficients[k]));
    change.set(
      effectsGiven(
        effects,
        found.kept.map((j) => this.#taken[j]),
        found.coefficients,
      ),
      columns.length,
    );
    return { within, regression: found, change, gain: explained + found.explained, pearson };
  }
}

/**
 * Whether a step that gains next to nothing has come to rest. If it moves some rows towards the edge of the response's
 * range and no row any other way, the likelihood rises along it for ever, and those rows are separated.
 */
function judge([moves, edges]: readonly Float64Array[]): Separated | "at rest" | "moving" {
  let towards = 0, against = 0, atEdge = 0; // prettier-ignore
  for (let row = 0; row < moves.length; row++) {
    const size = Math.abs(moves[row]);
    if (edges[row] !== 0 && size > atEdge) atEdge = size;
    if (moves[row] * edges[row] > 0) towards = Math.max(towards, size);
    else against = Math.max(against, size);
  }
  if (atEdge < 1e-3) return "at rest";
  if (against > 1e-5 * towards) return "moving";
  return { separated: [...moves.keys()].filter((row) => moves[row] * edges[row] > 1e-2 * towards) };
}

/**
 * IRLS in which each regression absorbs the factors (Correia, Guimarães and Zylkin, 2020). A solve is only as accurate
 * as the next step can use, so that those before the last take a few iterations each.
 */
export function* estimateAbsorbedGlm(
  { rows, absorbed }: Required<Panel>,
  design: Design,
  family: GlmFamily,
  { epsilon = 1e-12, maxIterations = 200, trace }: GlmControl,
  context: Context,
): Task<AbsorbedEstimate | Separated> {
  const columns = yield* columnValues(design, rows.frame, absorbed.chunk, context);
  const glm = new AbsorbedGlm(rows, absorbed, design, columns, context);
  const terms = termsOf(family);
  const { mean } = yield* checkResponse(rows, family, quiet(context));

  // A first step that leaves the family's range is drawn back towards a constant mean.
  let at = new Float64Array(columns.length + absorbed.absorber.levelCount);
  const constant = linkOf(family.parameters[0].link, mean);
  levelsIn(at.subarray(columns.length), absorbed.absorber.factors[0]).fill(Number.isFinite(constant) ? constant : 0);
  const start = yield* glm.evaluate(terms.atStart, { ...startVariables(mean), predictors: [glm.predictor(at)] });
  if (!Number.isFinite(sumOf(start[0]) + sumOf(start[1]))) throw outOfRange(family);
  let step = yield* glm.step(start, ACCURATE);
  const rounding = 1e-26 * step.pearson;
  let [deviance, progress] = [Infinity, 1];

  const history: number[] = [];
  for (;;) {
    let values: Float64Array[];
    for (let halvings = 0; ; halvings++) {
      if (halvings > MOST_HALVINGS) throw outOfRange(family);
      const [next, length] = [at.slice(), 2 ** -halvings];
      for (let j = 0; j < next.length; j++) next[j] += length * step.change[j];
      values = yield* glm.evaluate(terms.atEta, { predictors: [glm.predictor(next)] });
      const [weight, residual, value] = values.map(sumOf);
      if (!Number.isFinite(weight + residual + value) || value > deviance * (1 + 1e-9) + 1e12 * rounding) continue;
      [at, deviance] = [next, value];
      break;
    }
    history.push(deviance);
    if (trace) context.trace(traceLine(history.length, deviance, "deviance"));

    // Newton's method about squares the gain, as a share of χ², at each step.
    const share = Math.min(Math.max(1e-2 * progress ** 2, ACCURATE), 1e-4);
    step = yield* glm.step(values, share);
    progress = step.gain <= rounding ? 0 : step.gain / step.pearson;
    // Where every row is separated, χ² itself vanishes.
    const isSlow = progress < 1e-8 || (!family.estimatesDispersion && step.gain < 1e-8);
    const state =
      isSlow || progress <= epsilon
        ? judge(yield* glm.evaluate(terms.moves, { predictors: [glm.predictor(step.change, STEP)] }))
        : "moving";
    if (typeof state === "object") return state;
    const converged = state === "at rest" && progress <= epsilon && share <= 10 * epsilon;
    if (!converged && history.length < maxIterations) continue;

    if (converged) addInto(at, step.change);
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
