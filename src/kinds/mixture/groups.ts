import type { Context } from "../../context";
import type { DataFrame } from "../../data/frame";
import { countSteps } from "../../deadline";
import type { Chunk, ModelFrame } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { ONE, times, weigh } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import { perFamily, predictorOf } from "../../families/family";
import { evaluateAt, variablesAt } from "../../fitted/at-estimate";
import type { Fit } from "../../fitted/fit";
import { constantBasis } from "../../likelihood/basis";
import { passOf, sums, type PredictorVariable, type Rows, type RowVariables, type Total } from "../../likelihood/pass";
import { predictorsAt, problemOf } from "../../likelihood/problem";
import { expressionValues } from "../../models/expression-values";
import { crossInto } from "../../numeric/products";
import { createRandom } from "../../numeric/random";
import { BLOCK_ROWS } from "../../numeric/workspace";
import type { Problem } from "../../optim/problem";
import { call, name, type Expr, type NameExpr } from "../../parser/expr";
import { runSync, type Task } from "../../task";
import type { MixtureFamily } from "./family";
import { completeLoss, GROUP_LOG_DENSITY, groupPosterior, mixtureLoss, mixtureTerms, PER_CASE } from "./losses";
import type { MixtureFit } from "./mixture-fit";
import type { Sample } from "./observations";
import { constantPredictor, variablesOf, type MixtureColumns, type MixturePoint, type Structure } from "./structure";

// In a grouped mixture all the rows of a group come from one component. One pass sums their log-densities by group, and
// what follows from those sums reaches the rows of the next pass as coded blocks.

/** The factor that a frame holds the groups in. The brackets keep it apart from a term of the formula, and so last. */
export const groupFactor = (group: Expr): Expr => call("factor", call("(", group));

const slotOf = ({ factors }: ModelFrame): number => factors.length - 1;

export const groupCount = (frame: ModelFrame): number => frame.factors[slotOf(frame)].levels.length;

/** A variable that has one of these values for each group. */
const byGroup = (variable: NameExpr, frame: ModelFrame, effects: Float64Array): PredictorVariable => ({
  name: variable.name,
  basis: constantBasis,
  coefficients: [],
  blocks: [{ factor: slotOf(frame), effects }],
});

/** What is summed over a group's rows: their cases, and for each component their log-densities and log mixing weights. */
const summandsOf = perFamily((family: MixtureFamily): Expr[] => {
  const { components, logPriors, caseWeight } = mixtureTerms(family);
  return [
    caseWeight,
    ...[...components.map(({ logDensity }) => logDensity), ...logPriors].map((log) => weigh(caseWeight, log)),
  ];
});

/** What is known of each group. Its log-likelihood is spread over its cases. */
interface Groups {
  readonly posteriors: Float64Array[];
  readonly perCase: Float64Array;
  readonly logDensity: Float64Array;
}

/** Bayes's rule for each group, from the sums of `summandsOf`. Its mixing weight counts once. */
function groupsFrom([cases, ...logs]: readonly Float64Array[]): Groups {
  const k = logs.length / 2;
  const posteriors = logs.slice(0, k).map((own) => own.slice());
  const perCase = cases.map((count) => (count > 0 ? 1 / count : 0));
  const logDensity = perCase.map((share, g) => {
    let [top, total] = [-Infinity, 0];
    for (let j = 0; j < k; j++) top = Math.max(top, (posteriors[j][g] += share * logs[k + j][g]));
    for (let j = 0; j < k; j++) total += posteriors[j][g] = Math.exp(posteriors[j][g] - top);
    for (let j = 0; j < k; j++) posteriors[j][g] /= total;
    return share * (top + Math.log(total));
  });
  return { posteriors, perCase, logDensity };
}

/** The E step: the groups at these linear predictors, and the variables that tell each row of its own. `more` is totalled by group too. */
export function* expectGroups(
  rows: Rows,
  family: MixtureFamily,
  predictors: RowVariables,
  more: readonly Total[] = [],
): Task<Groups & { variables: PredictorVariable[]; more: Float64Array[] }> {
  const { frame } = rows;
  const summands = summandsOf(family);
  const totals = [...summands.map((of) => ({ of })), ...more].map((total) => ({ ...total, by: slotOf(frame) }));
  const results = yield* rows.total(passOf(totals, predictors));
  const groups = groupsFrom(results.splice(0, summands.length));
  const variables = [
    byGroup(PER_CASE, frame, groups.perCase),
    byGroup(GROUP_LOG_DENSITY, frame, groups.logDensity),
    ...groups.posteriors.map((own, j) => byGroup(groupPosterior(j), frame, own)),
  ];
  return { ...groups, variables, more: results };
}

/** The variables that a mixture's posteriors and log-density read in these rows. */
export function* posteriorVariables(rows: Rows, point: MixturePoint): Task<RowVariables> {
  const own = variablesOf(point);
  if (!point.structure.family.isGrouped) return own;
  return { predictors: [...own.predictors!, ...(yield* expectGroups(rows, point.structure.family, own)).variables] };
}

/** The complete score of each component in each parameter that it has, before it is summed by group. */
const scoresOf = perFamily((family: MixtureFamily) => {
  const { components, caseWeight } = mixtureTerms(family);
  return family.parameters.flatMap(({ kind, owners }, u) =>
    owners.map((j) => ({
      j,
      u,
      isOdds: kind === "odds",
      of: kind === "odds" ? caseWeight : times(caseWeight, components[j].gradient(u)),
    })),
  );
});

/** Takes from the complete information each group's variance of the complete score, over its components (Louis 1982). */
function subtractMissing(
  hessian: Float64Array,
  { family, starts }: Structure,
  groups: Groups,
  sums: readonly Float64Array[],
): void {
  const { posteriors, perCase } = groups;
  const size = starts[starts.length - 1];
  const columnsOf = (length: number): Float64Array[] => Array.from({ length: size }, () => new Float64Array(length));
  const [means, deviations, missing] = [perCase.length, perCase.length, size].map(columnsOf);
  /** Adds a component's score in each group, times `factors`, to a column for each coefficient. */
  const addScores = (columns: Float64Array[], component: number, factors: Float64Array): void =>
    scoresOf(family).forEach(({ j, u, isOdds }, part) => {
      const [width, own] = [starts[u + 1] - starts[u], sums[part]];
      for (let i = 0; i < width && j === component; i++) {
        const column = columns[starts[u] + i];
        for (let g = 0; g < column.length; g++)
          if (factors[g] > 0) column[g] += factors[g] * own[g * width + i] * (isOdds ? perCase[g] : 1);
      }
    });
  posteriors.forEach((posterior, j) => addScores(means, j, posterior));
  posteriors.forEach((posterior, j) => {
    const roots = posterior.map(Math.sqrt);
    deviations.forEach((column, a) => {
      for (let g = 0; g < column.length; g++) column[g] = -roots[g] * means[a][g];
    });
    addScores(deviations, j, roots);
    crossInto(missing, deviations, deviations, () => countSteps(BLOCK_ROWS * size));
    missing.forEach((column, a) => column.forEach((entry, b) => (hessian[a * size + b] -= entry)));
  });
}

/** Minus a mixture's log-likelihood, with the observed information, or the complete information that EM steps by. */
export function mixtureProblem(
  rows: Rows,
  structure: Structure,
  information: "observed" | "complete" = "observed",
): Problem {
  const { family, predictors } = structure;
  const loss = information === "observed" ? mixtureLoss(family) : completeLoss(family);
  if (!family.isGrouped) return problemOf(rows, loss, predictors);
  return {
    order: 2,
    *evaluate(at, order) {
      const scores = order === 2 && information === "observed" ? scoresOf(family) : [];
      const totals = scores.map(({ of, u }) => ({ of, left: predictors[u].basis }));
      const groups = yield* expectGroups(rows, family, variablesOf({ structure, at }), totals);
      const found = yield* problemOf(rows, loss, predictors, { predictors: groups.variables }).evaluate(at, order);
      if (scores.length > 0) subtractMissing(found.hessian!, structure, groups, groups.more);
      return found;
    },
  };
}

function* groupedLogLik(fit: Fit, rows: Rows): Task<number> {
  const family = fit.family as MixtureFamily;
  const { variables } = yield* expectGroups(rows, family, variablesAt(fit));
  const [loss] = yield* sums(rows, [completeLoss(family).value], { predictors: variables });
  return -loss;
}

/** What differs in the fit of a grouped mixture. Its likelihood is no sum over rows, as profiles and sandwiches need. */
export function groupedFields({ conventions }: Fit, family: MixtureFamily, logLik: number): Partial<Fit> {
  if (!family.isGrouped) return {};
  return {
    deviance: -2 * logLik,
    conventions: { ...conventions, noun: "a grouped mixture", capabilities: ["effects"], logLikIn: groupedLogLik },
  };
}

/** The sum of each column over the rows of each group, of those rows that have a group and a value in every column. */
function sumsByGroup(columns: readonly Float64Array[], codes: ArrayLike<number>, count: number): Float64Array[] {
  const isKnown = columns[0].map((_, row) =>
    Number(codes[row] >= 0 && !columns.some((column) => Number.isNaN(column[row]))),
  );
  return columns.map((column) => {
    const sums = new Float64Array(count);
    for (let row = 0; row < column.length; row++) if (isKnown[row]) sums[codes[row]] += column[row];
    return sums;
  });
}

/** Each row's posteriors, which are its group's. The groups of new rows are those that `data` has, known or not. */
export function groupPosteriors(fit: MixtureFit, chunk: Chunk, context: Context, data?: DataFrame): Float64Array[] {
  const slot = slotOf(fit.frame);
  const codes = data
    ? runSync(expressionValues(call("as.integer", call("factor", fit.frame.factors[slot].expr)), data, context)).map(
        (position) => position - 1,
      )
    : chunk.codes[slot];
  const sums = sumsByGroup(
    evaluateAt(fit, summandsOf(fit.family), chunk),
    codes,
    data ? chunk.length : groupCount(fit.frame),
  );
  return groupsFrom(sums).posteriors.map((own) => Float64Array.from(codes, (g) => (sums[0][g] > 0 ? own[g] : NaN)));
}

/** The mean of each of these shares over a row's group, so that a start keeps a group's rows together. */
export function meansByGroup({ rows, chunk }: Sample, shares: readonly Float64Array[]): Float64Array[] {
  const codes = chunk.codes[slotOf(rows.frame)];
  const [sizes, ...sums] = sumsByGroup([shares[0].map(() => 1), ...shares], codes, groupCount(rows.frame));
  return sums.map((own) => new Float64Array(codes).map((g) => own[g] / sizes[g]));
}

/** Some rows with only their own groups as levels, since a pass costs as much for a level as for a row. */
export function withOwnGroups(frame: ModelFrame, chunk: Chunk): [ModelFrame, Chunk] {
  const slot = slotOf(frame);
  const places = new Map([...new Set(chunk.codes[slot])].map((code, place) => [code, place]));
  const levels = Array.from(places.keys(), (code) => frame.factors[slot].levels[code]);
  return [
    { ...frame, factors: frame.factors.with(slot, { ...frame.factors[slot], levels }) },
    {
      ...chunk,
      codes: chunk.codes.with(
        slot,
        chunk.codes[slot].map((code) => places.get(code)!),
      ),
    },
  ];
}

/** A sample has no more rows than this for each of its groups, unless it has every group. */
const ROWS_A_GROUP = 10;

/** The same rows, whose samples are of whole groups, or of part of each where the groups are large. */
export function sampledByGroup(rows: Rows): Rows {
  const [chosen, count] = [name(".chance"), groupCount(rows.frame)];
  function sample(size: number): Task<Chunk> {
    if (size >= rows.count) return rows.sample(size);
    const share = Math.min(1, Math.max(size / rows.count, size / ROWS_A_GROUP / count));
    const random = createRandom(Math.PI);
    const chances = new Float64Array(count).map(() => (random.uniform() < share ? size / rows.count / share : 0));
    return rows.sampleByChance(chosen, { predictors: [byGroup(chosen, rows.frame, chances)] });
  }
  return { ...rows, sample };
}

/** Refuses concomitants that vary within a group, which has only one set of mixing weights. */
export function* checkConcomitants(rows: Rows, { odds }: MixtureColumns): Task<void> {
  if (odds === constantPredictor) return;
  // At generic coefficients, rows with different covariates have different linear predictors.
  const predictors = predictorsAt([odds], Float64Array.from(odds.basis.columns, createRandom(1).uniform));
  const [eta, by, mean] = [predictorOf(0), slotOf(rows.frame), name(".mean")];
  const [sizes, sums] = yield* rows.total({
    predictors,
    totals: [
      { of: ONE, by },
      { of: eta, by },
    ],
  });
  predictors.push(
    byGroup(
      mean,
      rows.frame,
      sums.map((sum, g) => sum / sizes[g]),
    ),
  );
  const [differing] = yield* rows.total({
    predictors,
    totals: [{ of: template("abs(eta - mean) > 1e-9 * abs(mean)", { eta, mean }), by }],
  });
  const group = rows.frame.factors[by].levels[differing.findIndex(Boolean)];
  if (group === undefined) return;
  throw new TildefitError(
    "bad-data",
    `The concomitant variables must be the same in all the rows of a group, but they differ in the group "${group}".`,
  );
}
