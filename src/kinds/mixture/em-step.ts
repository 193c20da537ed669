import { perFamily } from "../../families/family";
import { scaleOf } from "../../families/scale";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { problemOf } from "../../likelihood/problem";
import { cholesky, solveCholesky } from "../../linalg/cholesky";
import type { EmMap, EmStep } from "../../optim/em";
import type { Evaluation, Problem } from "../../optim/problem";
import type { Task } from "../../task";
import { isLeastSquares } from "./component-family";
import type { Component, MixtureFamily } from "./family";
import { groupCount, mixtureProblem } from "./groups";
import { membershipLoss, membershipName } from "./losses";
import type { Observations, Sample } from "./observations";
import { constantPredictor, isFree, type MixturePoint, type Structure } from "./structure";

/** A constant on the scale of a link moves no further than this in one step. */
const LONGEST_STEP = 2;

/** Which parameters have an M step in closed form. */
const closedFormsOf = perFamily(({ components, parameters, common }: MixtureFamily) => {
  // Common terms tie each component's mean to the others' scales.
  const isLinear = ({ family }: Component): boolean => common === undefined && isLeastSquares(family);
  const scales = parameters.flatMap(({ kind, owners }, u) => {
    const scale = kind === "further" && scaleOf(components[owners[0]].family);
    if (!scale) return [];
    // The means whose step is exact, and lowers this scale's sum of squares alone.
    const means = new Set(owners.flatMap((j) => (isLinear(components[j]) ? components[j].indices[0] : [])));
    const own = [...means].filter((u) => parameters[u].owners.every((j) => owners.includes(j)));
    return [{ u, power: scale.power, means: own }];
  });
  return { scales, isExact: components.every(isLinear) };
});

/**
 * The M step, from the gradient and the complete information. One step of weighted scoring (Lange 1995) is exact for
 * least squares. Dispersions, and mixing weights that do not vary, then get their closed forms.
 */
function maximise(structure: Structure, at: Float64Array, evaluation: Evaluation, cases?: number): Float64Array {
  const { family, starts, predictors } = structure;
  const { gradient, hessian } = evaluation as Required<Evaluation>;
  const step = solveCholesky(cholesky(hessian, at.length, 1e-13), gradient);
  const isConstant = (u: number): boolean => predictors[u].natural === true && isFree(structure, u);
  const next = at.map((x, i) => x - step[i]);
  family.parameters.forEach(({ link }, u) => {
    const i = starts[u];
    const isLong = isConstant(u) && Math.abs(step[i]) > LONGEST_STEP;
    if (isLong && link.name !== "identity") next[i] = at[i] - LONGEST_STEP * Math.sign(step[i]);
  });

  // In t = log(dispersion) the loss is a t + b exp(-t): exactly for normal errors, and nearly for Gamma (Minka 2002).
  for (const { u, power, means } of closedFormsOf(family).scales) {
    if (!isConstant(u)) continue;
    const i = starts[u];
    const squares = hessian[i * at.length + i] / power ** 2;
    let left = squares;
    for (const u of means) for (let m = starts[u]; m < starts[u + 1]; m++) left -= (gradient[m] * step[m]) / 2;
    next[i] = at[i] + Math.log(Math.max(left, 1e-12 * squares) / (squares + gradient[i] / power)) / power;
  }

  if (cases !== undefined && structure.columns.odds === constantPredictor) {
    const first = at.length - (family.components.length - 1);
    let total = 1;
    for (let i = first; i < at.length; i++) total += Math.exp(at[i]);
    let firstSize = cases / total;
    for (let i = first; i < at.length; i++) firstSize += gradient[i];
    const logOf = (size: number): number => Math.log(Math.max(size, 1e-14 * cases));
    for (let i = first; i < at.length; i++) {
      next[i] = logOf((cases * Math.exp(at[i])) / total - gradient[i]) - logOf(firstSize);
    }
  }
  return next;
}

const isExactIn = ({ family, columns }: Structure): boolean =>
  closedFormsOf(family).isExact && columns.further.size === 0;

/** An M step that is not exact is halved until the value does not rise. That pass is kept for the next step. */
function mapOf(structure: Structure, problem: Problem, isExact: boolean, cases?: number): EmMap {
  let ahead: { at: Float64Array; evaluation: Evaluation } | undefined;
  return {
    *step(at): Task<EmStep> {
      const isKnown = ahead?.at.every((x, i) => x === at[i]);
      const here = ahead && isKnown ? ahead.evaluation : yield* problem.evaluate(at, 2);
      const { value } = here;
      if (!Number.isFinite(value)) return { value, next: at };
      let next = maximise(structure, at, here, cases);
      if (isExact || !next.every(Number.isFinite)) return { value, next };
      for (let halvings = 0; halvings < 12; halvings++) {
        ahead = { at: next, evaluation: yield* problem.evaluate(next, 2) };
        if (ahead.evaluation.value <= value + 1e-13 * Math.abs(value)) return { value, next };
        const share = halvings < 2 ? 0.5 : 0.2;
        next = next.map((x, i) => at[i] + share * (x - at[i]));
      }
      return { value, next: at };
    },
  };
}

/** One E step and M step, in one pass over the rows, or two if they are in groups. */
export function emMap({ rows, cases }: Observations, structure: Structure): EmMap {
  const units = structure.family.isGrouped ? groupCount(rows.frame) : cases;
  const isExact = isExactIn(structure) && structure.columns.odds === constantPredictor;
  return mapOf(
    structure,
    mixtureProblem(rows, structure, "complete"),
    isExact,
    structure.family.hasLateEntry ? undefined : units,
  );
}

/** Fits each component to its `members`, a weight for each row. A start needs no more than a rough fit. */
export function* fitMembers(
  sample: Sample,
  { structure, at: start }: MixturePoint,
  members: readonly Float64Array[],
  mostSteps = 8,
): Task<MixturePoint> {
  const { chunk } = sample;
  const rows = rowsOfChunk(sample.rows.frame, { ...chunk, numbers: [...chunk.numbers, ...members] }, sample.context);
  const slots = new Map(members.map((_, j) => [membershipName(j), chunk.numbers.length + j]));
  const isExact = isExactIn(structure);
  const map = mapOf(
    structure,
    problemOf(rows, membershipLoss(structure.family), structure.predictors, { slots }),
    isExact,
  );
  let [at, before] = [start, Infinity];
  for (let steps = 0; steps < (isExact ? 1 : mostSteps); steps++) {
    const { value, next } = yield* map.step(at);
    at = next;
    if (!(before - value > 1)) break;
    before = value;
  }
  return { structure, at };
}
