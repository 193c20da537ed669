import type { Context } from "../../context";
import { TildefitError } from "../../errors";
import type { Family } from "../../families/family";
import { componentName, mixtureOf, type Mixture } from "../../families/mixture";
import { caseWeightOf } from "../../families/mixture-component";
import { checkLimit } from "../../limits";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { sums } from "../../likelihood/pass";
import { createRandom } from "../../numeric/random";
import type { Task } from "../../task";
import { checkConvergence } from "../control";
import { record, type Labels } from "../fit-family";
import { covarianceFrom } from "../maximum";
import { checkResponse } from "../response";
import type { Training } from "../training";
import { inOrder } from "./census";
import { groundOfSample, ranked, type Climber, type Ground } from "./climb";
import { carryUp, finish, settled, type Finished, type MixtureControl } from "./finish";
import { placeStart } from "./given-start";
import { degenerate, fitSingle, sidesOf } from "./groundwork";
import type { Candidate, Maximum, MixtureFit } from "./mixture-fit";
import { sceneOf, searchMaxima } from "./search";
import { shapeOf, split, type Shape } from "./shape";

/** The maxima of one shape: the best, taken to its end, and the others. */
interface Outcome {
  readonly best: Finished;
  readonly others: readonly Climber[];
}

/** Starts are tried on at most about this many rows, and on more only for many parameters. */
const SEARCH_ROWS = 1000;

/** Fits a mixture: from the user's start, or from many of its own, for each number of components. */
export function* fitMixture(
  training: Training,
  mixture: Mixture,
  control: MixtureControl,
  labels: Labels,
  context: Context,
): Task<MixtureFit> {
  const { rows, prepared } = training;
  const { components, sizes = [components.length] } = mixture;
  const widths = {
    formula: prepared.designs[0].columns.length,
    odds: prepared.designs[1]?.columns.length ?? 1,
    constant: 1,
  };
  const size = mixture.roles.reduce((sum, { kind }) => sum + widths[kind], 0);
  checkLimit(context.limits, "modelColumns", size, "parameters");
  if (control.start && sizes.length > 1) throw new TildefitError("bad-argument", "A start needs a single k.");
  if (rows.count < sizes[0]) throw degenerate(`${rows.count} rows cannot make ${sizes[0]} components.`);
  const response = yield* checkResponse(rows, mixture, context);

  const wanted = Math.max(SEARCH_ROWS, 40 * size);
  const sample = yield* rows.sample(rows.count <= 2 * wanted ? rows.count : wanted);
  const sides = yield* sidesOf(rows, sample, prepared.designs, context);
  const families = components.map(({ family }) => family);
  const shapeWith = (k: number): Shape => shapeOf(mixtureOf(families.slice(0, k), mixture.shared), sides);
  const [cases] =
    mixture.support.name === "proportion" ? yield* sums(rows, [caseWeightOf(mixture)]) : [response.weight];
  let whole: Ground = { rows, cases, logWidth: -Infinity, context };

  const outcomes: Outcome[] = [];
  if (control.start) {
    const best = yield* finish(whole, placeStart(control.start, shapeWith(sizes[0])), control, false);
    if (best.reason === "bad-start") throw new TildefitError("bad-argument", "The likelihood is not finite at start.");
    if (best.collapsed) throw degenerate("from this start, a component collapses onto tied or exactly fitted rows.");
    outcomes.push({ best, others: [] });
  } else {
    const singles = new Map<Family, Climber>();
    const few = rowsOfChunk(rows.frame, sample, context);
    for (const own of new Set(families)) singles.set(own, yield* fitSingle(few, own, mixture, sides, context));
    const first = singles.get(families[0]) as Climber;
    whole = { ...whole, logWidth: first.census[0].logWidth };
    const ground = yield* groundOfSample(whole, sample, first.shape);
    const search = {
      ground,
      sample,
      scene: sceneOf(ground, sample, first, createRandom(control.seed)),
      singles: new Map([...singles].map(([own, single]) => [own, split(single)[0]])),
    };
    let maxima = [first];
    for (let k = 1; k <= families.length; k++) {
      const isWanted = sizes.includes(k);
      if (k > 1) maxima = yield* searchMaxima(search, shapeWith(k), maxima, isWanted ? 1 : 0.4);
      const outcome = isWanted && (yield* conclude(whole, maxima, sample.length, control));
      if (outcome) outcomes.push(outcome);
    }
  }
  if (outcomes.length === 0) {
    const remedy = "Try fewer components, or share their scale.";
    throw degenerate(`from every start, a component collapses onto tied or exactly fitted rows. ${remedy}`);
  }

  const selection = outcomes.map(({ best }) => candidateOf(best, rows.count));
  const scores = outcomes.map(({ best }, i) => selection[i].bic + 2 * (best.score - best.value));
  const chosen = outcomes[scores.indexOf(Math.min(...scores))];
  const best = yield* settled(whole, chosen.best);
  const { shape, at, iterations, history } = best;
  const { family, parts } = shape;
  const converged = judge(best, control, context);
  const covariance = covarianceFrom(best.hessian, parts, context);
  const estimate = { parts, at, covariance, rank: at.length, method: control.method, iterations, converged, history };
  const fit = yield* record(training, family, estimate, { ...labels, kind: "mixture" });
  return { ...fit, family, mixture: { maxima: [best, ...chosen.others].map(maximumOf), selection } };
}

const isAtTop = ({ reason }: Climber): boolean => reason === "converged" || reason === "flat";

/** Takes the best of a search's maxima to its end on all the rows. */
function* conclude(
  whole: Ground,
  maxima: readonly Climber[],
  sampled: number,
  control: MixtureControl,
): Task<Outcome | undefined> {
  if (sampled < whole.rows.count) {
    const ends: Finished[] = [];
    for (const near of yield* carryUp(whole, maxima, sampled)) {
      ends.push(yield* finish(whole, inOrder(near, near.census), control, true));
    }
    const [best, ...others] = ranked(ends, 1e-3) as Finished[];
    return best && { best, others: others.filter(isAtTop) };
  }
  for (const [rank, found] of maxima.entries()) {
    // The chosen method runs from the winning start. If it strays to a lower maximum, it runs again from the winner.
    let best = yield* finish(whole, found.origin, control, false);
    const isCutShort = best.reason === "iteration-limit" && control.maxIterations !== undefined;
    if (best.collapsed || (!isCutShort && !(isAtTop(best) && best.score < found.score + 1e-4))) {
      best = yield* finish(whole, found, control, true);
    }
    const isOther = (other: Climber): boolean => isAtTop(other) && Math.abs(other.value - best.value) > 1e-3;
    if (!best.collapsed) return { best, others: maxima.slice(rank + 1).filter(isOther) };
  }
  return undefined;
}

/** Whether the fit converged. It warns of a maximum that needs fewer components, or lies at infinity. */
function judge(best: Climber, control: MixtureControl, context: Context): boolean {
  const { shape, at, census, reason, iterations } = best;
  const isIdle = (j: number): boolean => census[j].rows < 1e-3;
  const components = split(best);
  const areAlike = (i: number, j: number): boolean =>
    components[i].family === components[j].family &&
    components[i].values.every((own, u) =>
      own.every((x, m) => Math.abs(x - components[j].values[u][m]) <= 1e-3 * Math.abs(x) + 1e-9),
    );
  const spare = census.findIndex((_, j) => isIdle(j) || (j > 0 && areAlike(j - 1, j)));
  if (reason !== "iteration-limit" || control.maxIterations === undefined) {
    if (spare >= 0) {
      const fault = isIdle(spare) ? "has no rows" : `is the same as ${componentName(spare - 1)}`;
      context.warn("mixture", `${componentName(spare)} ${fault}: fewer than ${census.length} components fit as well.`);
      return true;
    }
    if (reason === "flat") {
      const effect = "so its estimate and standard error mean little";
      context.warn("boundary", `The likelihood is highest where a parameter of the mixture is infinite, ${effect}.`);
      return true;
    }
  }
  checkConvergence(
    { ...shape, at, converged: best.converged, iterations },
    reason,
    { maxIterations: control.maxIterations },
    context,
  );
  return best.converged;
}

function candidateOf({ shape, at, value }: Climber, count: number): Candidate {
  const df = at.length;
  return {
    k: shape.family.components.length,
    df,
    logLik: -value,
    aic: 2 * (value + df),
    bic: 2 * value + Math.log(count) * df,
  };
}

function maximumOf({ census, value, score }: Climber): Maximum {
  const sorted = census.toSorted((a, b) => a.mean - b.mean);
  return {
    logLik: -value,
    prior: sorted.map(({ prior }) => prior),
    means: sorted.map(({ mean }) => mean),
    spurious: score > value,
  };
}
