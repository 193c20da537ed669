import type { Design, ModelFrame } from "../../design/model-frame";
import type { SavedPart } from "../../design/saved-part";
import { printable, TildefitError } from "../../errors";
import { pathEndings, type Path, type Solution } from "../../estimate/path";
import { isGlmFamily } from "../../families/family";
import { naturalAt } from "../../fitted/coefficients";
import type { Fit } from "../../fitted/fit";
import { basisOf, constantBasis, constantDesign } from "../../likelihood/basis";
import { combine, sparse } from "../../likelihood/layout";
import { memoized } from "../../memo";
import { loadNumbers } from "../../models/saved/parts";
import { formatNumber } from "../../report/numbers";
import { checkChoice } from "../../suggest";

/** The error of prediction along a path. */
export interface CrossValidation {
  /** What was measured, as in "Mean-Squared Error". */
  readonly name: string;
  /** Its mean over the folds at each λ, and the standard error of that. */
  readonly cvm: readonly number[];
  readonly cvsd: readonly number[];
  /** The best λ, and the largest whose measure is within one standard error of the best. */
  readonly lambdaMin: number;
  readonly lambda1se: number;
}

/** A value of λ, or for a cross-validated fit the name of one. */
export type Lambda = number | "lambda.min" | "lambda.1se";

/** What a penalised fit holds. Only its kind is public. */
export interface PathFit extends Fit {
  readonly kind: "glmnet" | "cv.glmnet";
}

/** @internal Its coefficients, and all else that any fit has, are those at `s`. */
export interface PathFit {
  readonly path: Path;
  readonly alpha: number;
  readonly s: number;
  readonly crossValidation?: CrossValidation;
  readonly classes?: ModelFrame["classes"];
  /** The fold of each row. It is not saved. */
  readonly folds?: Int32Array;
}

const shown = (lambda: number): string => formatNumber(lambda, 4);

/** The number that `s` means. It must lie on the path, or above one that starts with no penalised column. */
export function lambdaOf({ path, crossValidation }: Pick<PathFit, "path" | "crossValidation">, s: Lambda): number {
  if (typeof s !== "number") {
    const choice = checkChoice("s", s, ["lambda.min", "lambda.1se"] as const);
    if (crossValidation) return choice === "lambda.min" ? crossValidation.lambdaMin : crossValidation.lambda1se;
    throw new TildefitError(
      "bad-argument",
      `"${s}" is chosen by cross-validation. Use cv.glmnet(), or give s a number.`,
    );
  }
  const [first, last] = [path.solutions[0].lambda, path.solutions.at(-1)!.lambda];
  // An end of the path may have been copied from its print.
  if (s >= last * (1 - 1e-3) && (s <= first * (1 + 1e-3) || s >= path.lambdaMax)) return s;
  const message = `s = ${shown(s)} is outside the path, which runs from ${shown(first)} down to ${shown(last)}. Fit again with it among lambda.`;
  throw new TildefitError("bad-argument", message);
}

/** The solution at any λ: between two of the path's it is on the line that joins them, and beyond an end it is that end's. */
export function solutionAt({ solutions }: Path, lambda: number): Solution {
  const next = solutions.findIndex((solution) => solution.lambda <= lambda);
  const [above, below] = [solutions[next - 1], solutions.at(next)!];
  if (!above || below.lambda === lambda) return { ...below, lambda };
  const share = (lambda - below.lambda) / (above.lambda - below.lambda);
  const between = (key: "deviance" | "devRatio"): number => share * above[key] + (1 - share) * below[key];
  const ends = [above.coefficients, below.coefficients];
  const size = 1 + Math.max(...ends.map(({ indices }) => indices.at(-1) ?? 0));
  const coefficients = sparse(combine(ends, [share, 1 - share], size));
  return { lambda, coefficients, deviance: between("deviance"), devRatio: between("devRatio") };
}

/** What the solutions of a path are coefficients of. */
export type PathColumns = Pick<Fit, "family" | "frame"> & { readonly design: Design };

export const columnsOfPath = ({ family, frame, predictors }: Fit): PathColumns => ({
  family,
  frame,
  design: predictors[0].design,
});

/** Every coefficient of a solution, with the family's constants on their own scales. */
export function coefficientsAt({ family, design }: PathColumns, { coefficients }: Solution): Float64Array {
  const width = design.columns.length;
  const values = combine([coefficients], [1], width + family.parameters.length - 1);
  family.parameters.slice(1).forEach(({ link }, k) => (values[width + k] = naturalAt(link, values[width + k]).value));
  return values;
}

const namesOf = memoized(({ columns }: Design): readonly string[] => columns.map((column) => column.name));

/** A solution as the linear predictors of any fit. They compute only the columns that are in the model. */
export function predictorsOfSolution(
  { family, frame, design }: PathColumns,
  { coefficients }: Solution,
): Pick<Fit, "predictors" | "workingCoefficients" | "frame"> {
  const [all, width, constants] = [basisOf(design, frame), design.columns.length, family.parameters.slice(1)];
  const kept = coefficients.indices.filter((j) => j < width);
  const [columns, inModel] = [all.columns, all.inModel].map((list) => kept.map((j) => list[j]));
  const values = new Float64Array(kept.length + constants.length);
  coefficients.indices.forEach((j, i) => (values[j < width ? i : kept.length + j - width] = coefficients.weights[i]));
  return {
    frame,
    predictors: [
      { design, names: namesOf(design), basis: { ...all, columns, inModel, kept }, offset: design.offset },
      ...constants.map((parameter) => ({
        design: constantDesign,
        names: [parameter.name],
        basis: constantBasis,
        natural: true,
      })),
    ],
    workingCoefficients: values,
  };
}

/** All of a fit that depends on λ. */
export function estimateAt(
  columns: PathColumns,
  path: Path,
  s: number,
  nobs: number,
): Pick<
  PathFit,
  "s" | "predictors" | "workingCoefficients" | "coefficients" | "rank" | "dfResidual" | "deviance" | "dispersion"
> {
  const solution = solutionAt(path, s);
  const { predictors, workingCoefficients } = predictorsOfSolution(columns, solution);
  const [{ family }, { deviance }, rank] = [columns, solution, workingCoefficients.length];
  const names = ([] as string[]).concat(...predictors.map((predictor) => predictor.names));
  const dispersion = nobs > rank ? deviance / (nobs - rank) : NaN;
  return {
    s,
    predictors,
    workingCoefficients,
    coefficients: { names, values: Array.from(coefficientsAt(columns, solution)) },
    rank,
    dfResidual: nobs - rank,
    deviance,
    dispersion: family.estimatesDispersion && isGlmFamily(family) ? dispersion : 1,
  };
}

export function savePath({ path, alpha, s, crossValidation, classes }: PathFit): object {
  const { solutions, nullDeviance, lambdaMax, ending } = path;
  return { alpha, s, solutions, nullDeviance, lambdaMax, ending, crossValidation, classes };
}

export function loadPath(saved: SavedPart, fit: Fit): PathFit {
  const figure = (part: SavedPart, key: string): number => part.field(key).number();
  const solutions = saved.field("solutions").list((part): Solution => {
    const coefficients = part.field("coefficients");
    const indices = coefficients.field("indices").list((index) => index.index(fit.coefficients.names.length));
    return {
      lambda: figure(part, "lambda"),
      coefficients: { indices, weights: loadNumbers(coefficients.field("weights"), indices.length) },
      deviance: figure(part, "deviance"),
      devRatio: figure(part, "devRatio"),
    };
  });
  if (solutions.length === 0) throw saved.field("solutions").damaged("a list of at least one");
  const validation = fit.kind === "cv.glmnet" ? saved.field("crossValidation") : undefined;
  return {
    ...fit,
    kind: validation ? "cv.glmnet" : "glmnet",
    alpha: figure(saved, "alpha"),
    s: figure(saved, "s"),
    classes: saved.optional("classes")?.texts(2),
    path: {
      solutions,
      nullDeviance: figure(saved, "nullDeviance"),
      lambdaMax: figure(saved, "lambdaMax"),
      ending: saved.optional("ending")?.choice(pathEndings),
    },
    crossValidation: validation && {
      name: printable(validation.field("name").text()),
      cvm: loadNumbers(validation.field("cvm"), solutions.length),
      cvsd: loadNumbers(validation.field("cvsd"), solutions.length),
      lambdaMin: figure(validation, "lambdaMin"),
      lambda1se: figure(validation, "lambda1se"),
    },
  };
}
