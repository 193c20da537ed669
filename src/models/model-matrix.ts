import { contextOptionNames, createContext, type Context, type ContextOptions } from "../context";
import type { MatrixColumn } from "../data/column";
import { toFrame, type Data } from "../data/convert";
import type { DataFrame } from "../data/frame";
import { readContrasts, type ContrastsOption } from "../design/contrasts-option";
import { denseColumns } from "../design/design";
import { readFormula, type Formula, type FormulaLike } from "../design/formula";
import type { FrameSpec } from "../design/frame-spec";
import { prepare } from "../design/prepare";
import { sourceOf } from "../design/source";
import { TildefitError } from "../errors";
import { printMatrix } from "../report/matrices";
import { printing } from "../report/printing";
import type { LabelledMatrix } from "../results";
import { checkOptions } from "../suggest";
import { runSync } from "../task";

/** Options of {@link modelMatrix}. */
export interface ModelMatrixOptions extends ContextOptions {
  readonly data: Data;
  readonly contrasts?: ContrastsOption;
}

/** A model matrix. `rows` names the data's rows that it has, if any was dropped. */
export interface ModelMatrix extends LabelledMatrix {
  /** For each column, the position of its term from 1, or 0 for the intercept. */
  readonly assign: readonly number[];
}

/** R's `model.matrix` of a formula, column by column. */
export function buildModelMatrix(
  { response, right, parameters }: Formula,
  data: DataFrame,
  options: Pick<FrameSpec, "contrasts" | "scope">,
  context: Context,
): MatrixColumn & Pick<ModelMatrix, "assign"> & { readonly columnNames: readonly string[] } {
  if (parameters) throw new TildefitError("bad-formula", "A model matrix is that of one formula, and not of a list.");
  const spec: FrameSpec = { ...options, response, responseKind: "ignored", sides: [right], keepUnusedLevels: true };
  const { frame, designs, chunk, kept, count } = runSync(prepare(spec, sourceOf(data), context));
  const [design] = designs;
  const { rowNames } = data.origin;
  return {
    kind: "matrix",
    rowCount: count,
    columns: denseColumns(design, frame, chunk!, context),
    columnNames: design.columns.map(({ name }) => name),
    rowNames: kept ? Array.from(kept, (row) => rowNames?.[row] ?? `${row + 1}`) : rowNames,
    assign: design.columns.map(({ term }) => term),
  };
}

/**
 * The columns that a formula makes of some data, with R's names and order. Rows with a missing value are left out. This
 * takes memory for every cell, which fitting a model never does.
 */
export function modelMatrix(formula: FormulaLike, options: ModelMatrixOptions): ModelMatrix {
  checkOptions("modelMatrix", options, ["data", "contrasts", ...contextOptionNames]);
  const context = createContext(options);
  const contrasts = readContrasts(options.contrasts);
  const built = buildModelMatrix(readFormula(formula, context.limits), toFrame(options.data), { contrasts }, context);
  const values = Array.from({ length: built.rowCount }, (_, row) => built.columns.map((column) => column[row]));
  const matrix = {
    ...(built.rowNames && { rows: built.rowNames }),
    columns: built.columnNames,
    values,
    assign: built.assign,
  };
  return printing(matrix, () => printMatrix(matrix));
}
