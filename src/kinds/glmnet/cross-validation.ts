import { quiet, type Context } from "../../context";
import { takeCodes, takeNumbers } from "../../data/column";
import type { Chunk } from "../../design/model-frame";
import type { Prepared } from "../../design/prepare";
import { TildefitError } from "../../errors";
import { fitPath, type Path, type PathControl } from "../../estimate/path";
import type { PathModel } from "../../estimate/path-problem";
import { template } from "../../expr/substitute";
import { meanOf, priorWeightOf } from "../../families/loss";
import { evaluateAt } from "../../fitted/at-estimate";
import { plainSample } from "../../language/builtins/random";
import { Twister } from "../../language/twister";
import { evaluateRows } from "../../likelihood/fused";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { sumOf } from "../../numeric/sums";
import { formatNumber } from "../../report/numbers";
import { counted } from "../../report/text";
import { inSlices, isPauseDue, pause, type Task } from "../../task";
import { areaUnderCurve, type Measure } from "./measures";
import type { CvSettings } from "./options";
import { predictorsOfSolution, solutionAt, type CrossValidation } from "./path-fit";

/** The input of the frame that holds a `foldid` which was written in the columns. */
export const FOLD = ".fold";

/** The settings of cross-validation. A script may bring its own stream of random numbers. */
export type FoldSettings = CvSettings & { readonly shuffle?: (count: number) => Int32Array };

/** The fold of each row that is fitted, from 0. Drawn ones are those of R's `sample(rep(1:nfolds, length.out = n))`. */
export function foldsOf(settings: FoldSettings, { frame, count, chunk, kept }: Prepared, dataRows: number): Int32Array {
  const { foldid, nfolds = 10, seed } = settings;
  if (!foldid) {
    if (nfolds > count)
      throw new TildefitError("bad-argument", `There are ${nfolds} folds for ${counted(count, "row")}. Lower nfolds.`);
    const order =
      (seed === undefined && settings.shuffle?.(count)) || plainSample(new Twister(seed ?? 1), count, count, false);
    return order.map((place) => place % nfolds);
  }
  if (!("kind" in foldid) && foldid.length !== dataRows && foldid.length !== count)
    throw new TildefitError("bad-argument", `foldid has ${foldid.length} values, for ${counted(count, "row")}.`);
  const labels =
    "kind" in foldid
      ? chunk!.numbers[frame.inputs.find((input) => input.name === FOLD)!.slot]
      : Float64Array.from({ length: count }, (_, row) => foldid[kept && foldid.length === dataRows ? kept[row] : row]);
  const places = new Map([...new Set(labels.toSorted())].map((label, place) => [label, place]));
  if (places.size < 3)
    throw new TildefitError("bad-argument", `foldid needs at least 3 folds, and has ${places.size}.`);
  return Int32Array.from(labels, (label) => places.get(label)!);
}

/** The weighted mean of some errors, and its standard error. */
function meanAndError(errors: readonly number[], weights: readonly number[]): [mean: number, error: number] {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const mean = errors.reduce((sum, error, i) => sum + weights[i] * error, 0) / total;
  const variance = errors.reduce((sum, error, i) => sum + weights[i] * (error - mean) ** 2, 0) / total;
  return [mean, Math.sqrt(variance / (errors.length - 1))];
}

function* rowsWhere(whole: Chunk, isWanted: (row: number) => boolean): Task<Chunk> {
  const rows: number[] = [];
  yield* inSlices(whole.length, (from, to) => {
    for (let row = from; row < to; row++) if (isWanted(row)) rows.push(row);
  });
  const numbers: Float64Array[] = [];
  for (const column of whole.numbers) {
    if (isPauseDue()) yield pause();
    numbers.push(takeNumbers(column, rows));
  }
  return { length: rows.length, numbers, codes: whole.codes.map((column) => takeCodes(column, rows)) };
}

function* pathWithout(fold: number, model: PathModel, control: PathControl, context: Context): Task<Path> {
  try {
    return yield* fitPath(model, control, quiet(context));
  } catch (error) {
    if (!(error instanceof TildefitError && ["bad-response", "bad-data", "no-convergence"].includes(error.code)))
      throw error;
    throw new TildefitError(error.code, `Without fold ${fold + 1}: ${error.message}`, { cause: error });
  }
}

/**
 * Fits the path again without each fold, standardised on the other rows alone, and measures it on that fold. As in
 * glmnet, unless `lambda` was given each has its own sequence of λ, and is interpolated at those of the whole.
 */
export function* crossValidate(
  model: PathModel,
  control: PathControl,
  { solutions }: Path,
  folds: Int32Array,
  { name, error }: Measure,
  context: Context,
): Task<CrossValidation> {
  const { frame } = model.rows;
  const columns = { ...model, frame };
  const count = 1 + folds.reduce((most, fold) => Math.max(most, fold), 0);
  // With fewer than three rows to a fold, the standard error is from the rows' own errors.
  const isByRow = error && folds.length < 3 * count;
  const weight = priorWeightOf(model.family);
  // For the AUC alone, glmnet weighs the folds without their trials.
  const share = !error && frame.inputs.some((input) => input.name === "trials") ? template("weight / trials") : weight;
  const [errors, weights] = [solutions.map((): number[] => []), [] as number[]];
  for (let fold = 0; fold < count; fold++) {
    const chunk = yield* rowsWhere(model.chunk!, (row) => folds[row] !== fold);
    const held = yield* rowsWhere(model.chunk!, (row) => folds[row] === fold);
    const path = yield* pathWithout(
      fold,
      { ...model, chunk, rows: rowsOfChunk(frame, chunk, context) },
      control,
      context,
    );
    if (path.ending === "no-convergence") {
      const last = formatNumber(path.solutions.at(-1)!.lambda, 4);
      context.warn(
        "no-convergence",
        `Without fold ${fold + 1} the path did not converge below lambda = ${last}, whose fit stands for the rest.`,
      );
    }
    const [y, priorWeights, shares] = evaluateRows([template("y"), weight, share], {}, frame, held);
    weights.push(...(isByRow ? shares : [sumOf(shares)]));
    for (const [k, { lambda }] of solutions.entries()) {
      if (isPauseDue()) yield pause();
      const [values] = evaluateAt(
        predictorsOfSolution(columns, solutionAt(path, lambda)),
        [error ?? meanOf(model.family)],
        held,
      );
      if (isByRow) errors[k].push(...values.map((value, row) => value / priorWeights[row]));
      else errors[k].push(error ? sumOf(values) / weights[fold] : areaUnderCurve(values, y, priorWeights));
    }
    if (!error && Number.isNaN(errors[0][fold]))
      throw new TildefitError(
        "bad-data",
        `Fold ${fold + 1} has one class only, and so no AUC. Use fewer folds, or another type.measure.`,
      );
  }

  const summaries = errors.map((list) => meanAndError(list, weights));
  const [cvm, cvsd] = [0, 1].map((part) => summaries.map((summary) => summary[part]));
  // A prediction outside the family's range has no deviance, and is worse than any other.
  const losses = cvm.map((mean) => (Number.isNaN(mean) ? Infinity : error ? mean : -mean));
  const best = losses.indexOf(Math.min(...losses));
  if (losses[best] === Infinity)
    throw new TildefitError("no-convergence", `No lambda has a finite ${name} in every fold.`);
  const simplest = losses.findIndex((loss) => loss <= losses[best] + cvsd[best]);
  return { name, cvm, cvsd, lambdaMin: solutions[best].lambda, lambda1se: solutions[simplest].lambda };
}
