import type { Matrix } from "ml-matrix";
import type { Context } from "../../context";
import type { MatrixColumn } from "../../data/column";
import { TildefitError } from "../../errors";
import { callVectorFunction } from "../../expr/evaluate";
import { splitColumns } from "../../expr/functions/coerce";
import { transpose as turn } from "../../expr/functions/matrices";
import { loadMatrix } from "../../libraries";
import { checkLimit } from "../../limits";
import { crossInto, multiplyInto } from "../../numeric/products";
import { present } from "../../numeric/samples";
import { addInto, sumOf } from "../../numeric/sums";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { asColumn, asMatrix, asVector } from "../convert";
import { invoke } from "../interpreter";
import { isVector, listValue, numberValue, type Value } from "../value";
import { marginCells } from "./tables";

function zeros(rowCount: number, columnCount: number, context: Context): Float64Array[] {
  context.allocate((rowCount + 16) * columnCount);
  return splitColumns(new Float64Array(rowCount * columnCount), rowCount, columnCount);
}

export function transpose(matrix: MatrixColumn, context: Context): MatrixColumn {
  context.allocate((matrix.columns.length + 16) * matrix.rowCount);
  return turn(matrix);
}

/** The product of `left`, or with `crossed` of its transpose, and `right`. */
function multiply(left: MatrixColumn, right: MatrixColumn, context: Context, crossed = false): MatrixColumn {
  const [rowCount, inner] = crossed ? [left.columns.length, left.rowCount] : [left.rowCount, left.columns.length];
  if (inner !== right.rowCount) {
    const message = `A ${rowCount} x ${inner} matrix cannot multiply a ${right.rowCount} x ${right.columns.length} one.`;
    throw new TildefitError("bad-argument", message);
  }
  const columns = zeros(rowCount, right.columns.length, context);
  (crossed ? crossInto : multiplyInto)(columns, left.columns, right.columns, () => context.tick());
  const rowNames = crossed ? left.columnNames : left.rowNames;
  return { kind: "matrix", rowCount, columns, rowNames, columnNames: right.columnNames };
}

/** A vector is a row or a column, whichever fits. */
function product(args: Arguments): MatrixColumn {
  const { context } = args;
  const operand = (name: string): MatrixColumn =>
    isVector(args.value(name)) ? { ...args.matrix(name), rowNames: undefined } : args.matrix(name);
  const [left, right] = [operand("x"), operand("y")];
  if (isVector(args.value("x")) && left.rowCount === right.rowCount) return multiply(left, right, context, true);
  const isRow = isVector(args.value("y")) && left.columns.length !== right.rowCount;
  return multiply(left, isRow ? transpose(right, context) : right, context);
}

/** The slowest decomposition can take ten seconds, so it is not begun if it would end a second past the deadline. */
const EIGEN_STEPS_PER_MS = 1e5;

/** Decompositions cannot be interrupted, so they are held to 1,000 rows. */
function square(args: Arguments, name: string): Matrix {
  const matrix = args.matrix(name);
  if (matrix.rowCount !== matrix.columns.length || matrix.rowCount === 0) args.refuse(name, "a square matrix");
  checkLimit(args.context.limits, "vectorLength", matrix.rowCount ** 3 / 20, "steps in a decomposition");
  if (!args.numbers(name).every(Number.isFinite)) args.refuse(name, "a matrix of finite numbers");
  const { Matrix } = loadMatrix();
  return new Matrix(matrix.columns).transpose();
}

const columnsOf = (matrix: Matrix): MatrixColumn => ({
  kind: "matrix",
  rowCount: matrix.rows,
  columns: Array.from({ length: matrix.columns }, (_, j) => Float64Array.from(matrix.getColumn(j))),
});

function solve(args: Arguments): Value {
  const [matrix, { rowNames, columnNames }] = [square(args, "a"), args.matrix("a")];
  const { LuDecomposition, Matrix } = loadMatrix();
  const decomposition = new LuDecomposition(matrix);
  const solved = (columns: readonly ArrayLike<number>[]): MatrixColumn => ({
    kind: "matrix",
    rowCount: matrix.rows,
    columns: columns.map((column) => {
      args.context.tick();
      return Float64Array.from(decomposition.solve(Matrix.columnVector(column)).getColumn(0));
    }),
  });
  const inverse = decomposition.isSingular() ? undefined : solved(Matrix.eye(matrix.rows).to2DArray());
  const norm = ({ columns }: MatrixColumn): number => Math.max(...columns.map((column) => sumOf(column.map(Math.abs))));
  if (!inverse || !(norm(args.matrix("a")) * norm(inverse) < 1 / Number.EPSILON))
    throw new TildefitError("bad-argument", "The matrix is singular.");
  if (!args.has("b")) return { ...inverse, rowNames: columnNames, columnNames: rowNames };
  const given = args.matrix("b");
  if (given.rowCount !== matrix.rows || given.columns.length === 0)
    args.refuse("b", `a vector or matrix of ${matrix.rows} rows`);
  const solution = {
    ...solved(given.columns),
    rowNames: columnNames,
    columnNames: given.columnNames,
  };
  return isVector(args.value("b")) ? asVector(solution, "solve()") : solution;
}

function diagonal(args: Arguments): Value {
  if (args.has("x") && !isVector(args.value("x"))) {
    const { rowCount, columns, rowNames, columnNames } = args.matrix("x");
    const values = columns.slice(0, rowCount).map((column, j) => column[j]);
    return numberValue(values, rowNames?.every((name, j) => name === columnNames?.[j]) ? rowNames : undefined);
  }
  const given = args.optional("x", "numbers") ?? Float64Array.of(1);
  const isSize = given.length === 1 && !args.has("nrow");
  const size = isSize ? args.count("x") : (args.optional("nrow", "count") ?? given.length);
  const columns = zeros(size, size, args.context);
  columns.forEach((column, j) => (column[j] = isSize ? 1 : given[j % given.length]));
  const names = given.length === size ? args.optional("x", "vector")?.names : undefined;
  return { kind: "matrix", rowCount: size, columns, rowNames: names, columnNames: names };
}

function columnTotals({ columns }: MatrixColumn, dropsMissing: boolean, averages: boolean): Float64Array {
  return Float64Array.from(columns, (column) => {
    const values = dropsMissing ? present(column) : column;
    return sumOf(values) / (averages ? values.length : 1);
  });
}

function rowTotals({ rowCount, columns }: MatrixColumn, dropsMissing: boolean, averages: boolean): Float64Array {
  const sums = new Float64Array(rowCount);
  const dropped = new Int32Array(rowCount);
  for (const column of columns) {
    if (!dropsMissing) addInto(sums, column);
    else {
      for (let row = 0; row < rowCount; row++) {
        if (Number.isNaN(column[row])) dropped[row]++;
        else sums[row] += column[row];
      }
    }
  }
  if (averages) for (let row = 0; row < rowCount; row++) sums[row] /= columns.length - dropped[row];
  return sums;
}

const margins = (along: "row" | "column", statistic: "sum" | "mean"): Builtin =>
  builtin("x, na.rm", (args) => {
    const matrix = args.matrix("x");
    const [totals, names] = along === "row" ? [rowTotals, matrix.rowNames] : [columnTotals, matrix.columnNames];
    return numberValue(totals(matrix, args.optional("na.rm", "flag") ?? false, statistic === "mean"), names);
  });

/** Matrices. They are small and dense, for working a fit by hand. */
export const matrices: Builtins = {
  matrix: builtin("data, nrow, ncol, byrow, dimnames", (args) => {
    const names = ["data", "nrow", "ncol", "byrow"].filter((name) => args.has(name));
    const known = new Map(names.map((name) => [args.required(name), args.value(name)]));
    const call = { ...args.call, args: [...known.keys()], argNames: names };
    const matrix = callVectorFunction(call, (expr) => asColumn(known.get(expr) ?? null, "matrix()"), args.context);
    if (!args.has("dimnames")) return matrix;
    return invoke({ kind: "function", name: "dimnames<-" }, [matrix, args.value("dimnames")], args.environment);
  }),
  "%*%": builtin("x, y", product),
  t: builtin("x", (args) => {
    const value = args.value("x");
    if (value?.kind !== "table" || value.dimensions.length !== 2) return transpose(args.matrix("x"), args.context);
    const { dimensions, cells } = marginCells(value, [1, 0]);
    const counts = new Float64Array(cells.length);
    cells.forEach((cell, index) => (counts[cell] = value.counts[index]));
    return { kind: "table", dimensions, counts };
  }),
  crossprod: builtin("x, y", (args) => {
    const x = args.matrix("x");
    return multiply(x, args.has("y") ? args.matrix("y") : x, args.context, true);
  }),
  tcrossprod: builtin("x, y", (args) =>
    multiply(args.matrix("x"), transpose(args.matrix(args.has("y") ? "y" : "x"), args.context), args.context),
  ),
  solve: builtin("a, b", solve),
  diag: builtin("x, nrow", diagonal),
  det: builtin("x", (args) => {
    const { LuDecomposition } = loadMatrix();
    return numberValue(new LuDecomposition(square(args, "x")).determinant);
  }),
  chol: builtin("x", (args) => {
    const matrix = square(args, "x");
    const { CholeskyDecomposition } = loadMatrix();
    const decomposition = new CholeskyDecomposition(matrix.add(matrix.transpose()).div(2));
    if (!decomposition.isPositiveDefinite()) args.refuse("x", "positive definite");
    return { ...args.matrix("x"), columns: columnsOf(decomposition.lowerTriangularMatrix.transpose()).columns };
  }),
  eigen: builtin("x", (args) => {
    const matrix = square(args, "x");
    if (performance.now() + matrix.rows ** 3 / EIGEN_STEPS_PER_MS > args.context.deadline + 1000) {
      throw new TildefitError("timeout", `eigen() of ${matrix.rows} rows would run past the call's time limit.`);
    }
    const { EigenvalueDecomposition, Matrix } = loadMatrix();
    if (Matrix.sub(matrix, matrix.transpose()).norm() > 1e-10 * matrix.norm()) args.refuse("x", "a symmetric matrix");
    const { realEigenvalues, eigenvectorMatrix } = new EigenvalueDecomposition(matrix, { assumeSymmetric: true });
    return listValue({
      values: numberValue(realEigenvalues.toReversed()),
      vectors: columnsOf(eigenvectorMatrix.flipRows()),
    });
  }),
  cov2cor: builtin("V", (args) => {
    const scales = square(args, "V").diag().map(Math.sqrt);
    const matrix = args.matrix("V");
    return {
      ...matrix,
      columns: matrix.columns.map((column, j) => column.map((value, i) => value / scales[i] / scales[j])),
    };
  }),
  "as.matrix": builtin("x", (args) => asMatrix(args.value("x"), "as.matrix()")),
  drop: builtin("x", (args) => {
    const value = args.value("x");
    if (value?.kind !== "matrix" || (value.rowCount !== 1 && value.columns.length !== 1)) return value;
    return asVector(value.columns.length === 1 ? value : transpose(value, args.context), "drop()");
  }),
  rowSums: margins("row", "sum"),
  colSums: margins("column", "sum"),
  rowMeans: margins("row", "mean"),
  colMeans: margins("column", "mean"),
};
