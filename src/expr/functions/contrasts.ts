import { lengthOf, type Column, type Factor, type MatrixColumn } from "../../data/column";
import { TildefitError } from "../../errors";
import { checkChoice } from "../../suggest";
import { codingNames } from "./coding-names";
import { asNumbers, asTexts, sizeOf, tabulate } from "./coerce";
import { orthogonalComplement } from "./complement";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

/** One column of a factor's coding, by the levels at which it is not zero. */
export interface Contrast {
  readonly name: string;
  readonly levels: readonly number[];
  readonly weights: readonly number[];
}

const MOST_POLYNOMIAL_LEVELS = 95;

/** A column for each level. */
export function indicators(levels: readonly string[]): Contrast[] {
  return levels.map((name, level) => ({ name, levels: [level], weights: [1] }));
}

function sparse(name: string, values: Float64Array): Contrast {
  const levels = [...values.keys()].filter((level) => values[level] !== 0);
  return { name, levels, weights: levels.map((level) => values[level]) };
}

/** Orthonormal polynomials in `scores`: each is the last times the scores, made orthogonal to all before it. */
function polynomials(scores: Float64Array): Contrast[] {
  const count = scores.length;
  if (count > MOST_POLYNOMIAL_LEVELS) {
    const message = `Polynomial contrasts take at most ${MOST_POLYNOMIAL_LEVELS} levels, not ${count}. Use an unordered factor.`;
    throw new TildefitError("bad-argument", message);
  }
  const center = scores.reduce((sum, score) => sum + score) / count;
  const basis = [tabulate(count, () => 1 / Math.sqrt(count))];
  while (basis.length < count) {
    let next = basis[basis.length - 1].map((value, level) => value * (scores[level] - center));
    for (const earlier of [...basis, ...basis]) {
      const shared = earlier.reduce((sum, value, level) => sum + value * next[level], 0);
      next = next.map((value, level) => value - shared * earlier[level]);
    }
    const norm = Math.hypot(...next);
    basis.push(next.map((value) => value / norm));
  }
  return basis.slice(1).map((values, index) => sparse([".L", ".Q", ".C"][index] ?? `^${index + 1}`, values));
}

const codings = {
  "contr.treatment": (levels) => indicators(levels).slice(1),
  "contr.SAS": (levels) => indicators(levels).slice(0, -1),
  "contr.sum": (levels) =>
    levels.slice(1).map((_, index) => ({ name: `${index + 1}`, levels: [index, levels.length - 1], weights: [1, -1] })),
  "contr.helmert": (levels) =>
    levels.slice(1).map((_, index) =>
      sparse(
        `${index + 1}`,
        tabulate(index + 2, (level) => (level > index ? level : -1)),
      ),
    ),
  "contr.poly": (levels) => polynomials(tabulate(levels.length, (level) => level)),
} satisfies Record<string, (levels: readonly string[]) => Contrast[]>;

/** The coding that a factor has unless it is given another. */
export const defaultCoding = (
  ordered: boolean,
  chosen: readonly string[] = ["contr.treatment", "contr.poly"],
): string => chosen[Number(ordered)];

/** The columns that a named coding or a matrix gives to these levels. */
export function contrastsOf(levels: readonly string[], coding: string | MatrixColumn): Contrast[] {
  if (typeof coding === "string") return codings[checkChoice("A contrast", coding, codingNames)](levels);
  return coding.columns.map((values, index) => sparse(coding.columnNames?.[index] ?? `${index + 1}`, values));
}

function toMatrix(contrasts: readonly Contrast[], levels: readonly string[], coding: unknown): MatrixColumn {
  const columns = contrasts.map(({ levels: at, weights }) => {
    const values = new Float64Array(levels.length);
    at.forEach((level, index) => (values[level] = weights[index]));
    return values;
  });
  const columnNames =
    coding === "contr.sum" || coding === "contr.helmert" ? undefined : contrasts.map(({ name }) => name);
  const rowNames = coding === "contr.poly" ? undefined : levels;
  return { kind: "matrix", rowCount: levels.length, columns, rowNames, columnNames };
}

/** R's `contrasts(factor)`. */
export function contrastMatrix({ levels, ordered, contrasts = defaultCoding(ordered) }: Factor): MatrixColumn {
  if (typeof contrasts !== "string") return { ...contrasts, rowNames: levels };
  return toMatrix(contrastsOf(levels, contrasts), levels, contrasts);
}

/**
 * What `contrasts(factor) <- value` stores. As in R, a matrix is cut to `count` columns, or filled up with columns
 * orthogonal to it.
 */
export function checkContrasts(
  { levels }: Pick<Factor, "levels">,
  value: string | Column,
  count = levels.length - 1,
): string | MatrixColumn {
  if (typeof value === "string" || value.kind === "text") {
    return checkChoice("A contrast", typeof value === "string" ? value : value.values[0], codingNames);
  }
  if (lengthOf(value) !== levels.length) {
    const message = `The contrasts have ${lengthOf(value)} rows, but the factor has ${levels.length} levels.`;
    throw new TildefitError("bad-argument", message);
  }
  if (!asNumbers(value).every(Number.isFinite)) throw new TildefitError("bad-argument", "Contrasts must be finite.");
  const given = value.kind === "matrix" ? value.columns : [asNumbers(value)];
  let columnNames = value.kind === "matrix" ? value.columnNames?.slice(0, count) : undefined;
  const columns: Float64Array[] = given.slice(0, count).map((values) => values.slice());
  if (columns.length < count) {
    const filling = orthogonalComplement([tabulate(levels.length, () => 1), ...columns]);
    if (!filling) throw new TildefitError("bad-argument", "The contrasts and the constant are linearly dependent.");
    columns.push(...filling.slice(0, count - columns.length));
    columnNames &&= columns.map((_, index) => columnNames?.[index] ?? "");
  }
  return { kind: "matrix", rowCount: levels.length, columns, columnNames };
}

/** The matrix of a named coding. `args` may hold its options `base` and `scores`. */
export function codingMatrix(args: Arguments, coding: string, levels: readonly string[]): MatrixColumn {
  if (levels.length < 2) throw args.error("needs two levels or more.");
  args.context.allocate(levels.length ** 2);
  if (!args.flag("contrasts", true)) return toMatrix(indicators(levels), levels, undefined);
  if (args.optional("base")) {
    const base = args.count("base", 1);
    if (coding !== "contr.treatment") throw args.error(`takes "base" only for treatment contrasts.`);
    if (base > levels.length) throw args.error(`has only ${levels.length} levels to choose "base" from.`);
    return toMatrix(
      indicators(levels).filter((_, level) => level !== base - 1),
      levels,
      coding,
    );
  }
  if (!args.optional("scores")) return toMatrix(contrastsOf(levels, coding), levels, coding);
  const scores = args.numbers("scores");
  if (scores.length !== levels.length || new Set(scores.filter(Number.isFinite)).size !== levels.length) {
    throw args.error(`needs ${levels.length} different numbers as "scores".`);
  }
  return toMatrix(polynomials(scores), levels, coding);
}

const numberedLevels = (count: number): string[] => Array.from({ length: count }, (_, level) => `${level + 1}`);

function codingFunction(coding: string): VectorFunction {
  const options = coding === "contr.treatment" ? ["base"] : coding === "contr.poly" ? ["scores"] : [];
  return {
    parameters: ["n", ...options, "contrasts"],
    apply(args) {
      const n = args.column("n");
      if (sizeOf(n) !== 1) return codingMatrix(args, coding, asTexts(n).map(String));
      args.context.allocate(args.count("n", 2) ** 2);
      return codingMatrix(args, coding, numberedLevels(args.count("n", 2)));
    },
  };
}

export const contrastFunctions: FunctionTable = Object.fromEntries(
  codingNames.map((name) => [name, codingFunction(name)]),
);
