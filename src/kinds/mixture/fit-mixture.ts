import type { Context } from "../../context";
import type { Chunk } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { template } from "../../expr/substitute";
import type { Family } from "../../families/family";
import { WEIGHT } from "../../families/loss";
import { mixtureOf, type Mixture } from "../../families/mixture";
import { caseWeightOf } from "../../families/mixture-component";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { sums, type Rows } from "../../likelihood/pass";
import { checkLimit } from "../../limits";
import { createRandom } from "../../numeric/random";
import { traceLine } from "../../optim/driver";
import type { Task } from "../../task";
import { record, type Labels } from "../../estimate/fit-family";
import { checkResponse } from "../../estimate/response";
import type { Training } from "../../estimate/training";
import { canShrink, orderOf } from "./census";
import { groundOf, type Climber, type Ground } from "./climb";
import { concludeSampled, concludeWhole, finish, type MixtureControl, type Outcome } from "./finish";
import { placeStart, type MixtureStart } from "./given-start";
import { degenerate, fitSingle, sidesOf } from "./groundwork";
import type { Candidate, Maximum, MixtureFit } from "./mixture-fit";
import { sceneOf, searchMaxima } from "./search";
import { shapeOf, split, type Sides } from "./shape";
import { verdictOn } from "./verdict";

/** Starts are tried on a sample of this many rows, or more for many parameters, once there are twice as many. */
const SEARCH_ROWS = 1000;

const COLLAPSES = "a component collapses onto tied or exactly fitted rows";

/** Fits a mixture: from the user's start, or from many of its own for each number of components. */
export function* fitMixture(
  training: Training,
  mixture: Mixture,
  control: MixtureControl,
  labels: Labels,
  context: Context,
): Task<MixtureFit> {
  const { rows, prepared } = training;
  const [formula, odds = 1] = prepared.designs.map((design) => design.columns.length);
  const size = mixture.roles.reduce((sum, { kind }) => sum + { formula, odds, constant: 1 }[kind], 0);
  checkLimit(context.limits, "modelColumns", size, "parameters");
  const [fewest] = sizesOf(mixture);
  if (rows.count < fewest) throw degenerate(`${rows.count} rows cannot make ${fewest} components.`);
  const { mean, weight } = yield* checkResponse(rows, mixture, context);

  const wanted = Math.max(SEARCH_ROWS, 40 * size);
  const sample = yield* rows.sample(rows.count <= 2 * wanted ? rows.count : wanted);
  const sides = yield* sidesOf(rows, sample, prepared.designs, context);
  const shared = { spread: yield* spreadOf(rowsOfChunk(rows.frame, sample, context), mean), context };
  const isPlain = formula === 1 && odds === 1 && prepared.designs[0].intercept && sides.formula.offset === undefined;
  if (fewest > 1 && isPlain && mixture.support.name === "proportion" && (yield* isBinary(rows))) {
    throw degenerate("every row has one trial, and without covariates any mixture of those is again one binomial.");
  }
  const whole =
    caseWeightOf(mixture) === WEIGHT ? { ...shared, rows, cases: weight } : yield* groundOf(rows, mixture, shared);
  const outcomes = control.start
    ? [yield* fromStart(whole, mixture, sides, control.start, control)]
    : yield* fromOwnStarts(whole, mixture, sides, sample, control);

  const selection = outcomes.map(({ best }) => candidateOf(best, rows.count));
  const scores = outcomes.map(({ best }, i) => selection[i].bic + 2 * (best.score - best.value));
  const { best, others } = outcomes[scores.indexOf(Math.min(...scores))];
  if (control.trace) best.history.forEach((value, iteration) => context.trace(traceLine(iteration, value, "-logLik")));
  const { family, ...estimate } = yield* verdictOn(whole, best, control);
  const fit = yield* record(training, family, estimate, { ...labels, kind: "mixture" });
  const maxima = [{ ...maximumOf(best), spurious: false }, ...others.map(maximumOf)];
  return { ...fit, family, mixture: { maxima, selection } };
}

const sizesOf = ({ sizes, components }: Mixture): readonly number[] => sizes ?? [components.length];

function* isBinary(rows: Rows): Task<boolean> {
  const [others] = yield* sums(rows, [template("trials != 1")]);
  return others === 0;
}

function* spreadOf(rows: Rows, mean: number): Task<number> {
  const scalars = new Map([[".mean", mean]]);
  const [squares, weight] = yield* sums(rows, [template("weight * (y - .mean)^2"), WEIGHT], { scalars });
  return Math.sqrt(squares / weight);
}

function* fromStart(
  whole: Ground,
  mixture: Mixture,
  sides: Sides,
  start: MixtureStart,
  control: MixtureControl,
): Task<Outcome> {
  if (sizesOf(mixture).length > 1) throw new TildefitError("bad-argument", "With a start, k must be one number.");
  const family = mixtureOf(
    mixture.components.map((component) => component.family),
    mixture.shared,
  );
  const best = yield* finish(whole, placeStart(start, shapeOf(family, sides)), control, false);
  if (best.reason === "bad-start") throw new TildefitError("bad-argument", "The likelihood is not finite at start.");
  if (best.collapsed) throw degenerate(`from this start, ${COLLAPSES}.`);
  return { best, others: [] };
}

/** Searches for each number of components in turn, since the best starts grow from the mixture with one fewer. */
function* fromOwnStarts(
  whole: Ground,
  mixture: Mixture,
  sides: Sides,
  sample: Chunk,
  control: MixtureControl,
): Task<Outcome[]> {
  const { rows, context } = whole;
  const families = mixture.components.map(({ family }) => family);
  const ground = yield* groundOf(rowsOfChunk(rows.frame, sample, context), mixture, whole);
  const singles = new Map<Family, Climber>();
  for (const family of new Set(families)) singles.set(family, yield* fitSingle(ground, family, mixture, sides));
  let maxima = [singles.get(families[0]) as Climber];
  const search = {
    ground,
    sample,
    scene: sceneOf(ground, sample, maxima[0], createRandom(control.seed)),
    singles: new Map([...singles].map(([family, single]) => [family, split(single)[0]])),
  };

  const isSampled = sample.length < rows.count;
  const outcomes: Outcome[] = [];
  for (let k = 1; k <= families.length; k++) {
    const isWanted = sizesOf(mixture).includes(k);
    const shape = shapeOf(mixtureOf(families.slice(0, k), mixture.shared), sides);
    // Most of the narrow maxima of a sample are its own accidents, and not worth a long search.
    const effort = (isWanted ? 1 : 0.4) * (isSampled ? 0.5 : 1);
    if (k > 1) maxima = beyond(maxima, yield* searchMaxima(search, shape, maxima, effort));
    if (!isWanted) continue;
    const outcome = yield* isSampled
      ? concludeSampled(whole, maxima, sample, control)
      : concludeWhole(whole, maxima, control);
    if (outcome) outcomes.push(outcome);
  }
  if (outcomes.length > 0) return outcomes;
  throw degenerate(
    `from every start, ${COLLAPSES}. Try fewer components${mixture.shared.length > 0 ? "" : ", or share their scale"}.`,
  );
}

/**
 * Leaves out what is only one of the smaller mixtures again. If that is all there is, it stays as the best that can be
 * had, unless a scale is free to shrink: then the likelihood's way up is to collapse.
 */
function beyond(smaller: readonly Climber[], found: readonly Climber[]): Climber[] {
  const isNew = ({ value, census }: Climber): boolean =>
    census.every(({ rows }) => rows > 1e-3) && smaller.every((parent) => Math.abs(parent.value - value) > 1e-5);
  const isBounded = ({ census, shape }: Climber): boolean => !census.some((_, j) => canShrink(shape.family, j, true));
  return found.filter((climber, rank) => isNew(climber) || (rank === 0 && isBounded(climber)));
}

function candidateOf({ shape, at: { length: df }, value }: Climber, count: number): Candidate {
  const k = shape.family.components.length;
  return { k, df, logLik: -value, aic: 2 * (value + df), bic: 2 * value + Math.log(count) * df };
}

function maximumOf({ census, value, score }: Climber): Maximum {
  const sorted = orderOf(census).map((j) => census[j]);
  return {
    logLik: -value,
    prior: sorted.map(({ prior }) => prior),
    means: sorted.map(({ mean }) => mean),
    spurious: score > value,
  };
}
