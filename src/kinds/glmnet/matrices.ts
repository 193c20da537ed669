import { lengthOf, type Column, type NumberColumn } from "../../data/column";
import { DataFrame } from "../../data/frame";
import { toFormula } from "../../design/formula";
import type { Arguments } from "../../language/arguments";
import { newRows } from "../../language/builtins/methods";
import { lazyColumns } from "../../language/convert";
import { numberValue } from "../../language/value";
import type { ModelRequest } from "../../models/request";
import { deparseName } from "../../parser/deparse";
import { name } from "../../parser/expr";
import { counted } from "../../report/text";
import { MATRIX_RESPONSE } from "./estimate";
import type { GlmnetModel } from "./model";

// R's glmnet takes matrices. They become a data frame, so that a model of them is like any other.

const [WEIGHTS, OFFSET] = ["(weights)", "(offset)"];

/** Whether a model was fitted to R's matrices. */
const isOfMatrices = ({ formula }: GlmnetModel): boolean => formula.startsWith(deparseName(MATRIX_RESPONSE));

function perRow(args: Arguments, name: string, rows: number): Column {
  const given = args.column(name);
  const column = given.kind === "matrix" && given.columns.length === 1 ? numberValue(given.columns[0]) : given;
  const length = column.kind === "matrix" ? column.rowCount : lengthOf(column);
  return length === rows ? column : args.refuse(name, `one value for each of ${counted(rows, "row")}`);
}

function withColumns(frame: DataFrame, more: ReadonlyMap<string, Column>, names = frame.names): DataFrame {
  const origin = { ...frame.origin, indexNames: [...more.keys()] };
  return new DataFrame([...names, ...more.keys()], [...lazyColumns(frame), ...more.values()], frame.rowCount, origin);
}

/** The rows and the formula of `glmnet(x, y)`. `update` brings a formula of its own. */
export function matrixRows(args: Arguments): Pick<ModelRequest, "formula" | "dataset" | "weights" | "offset"> {
  const x = args.frame("x");
  let y = perRow(args, "y", x.rowCount);
  // Of two columns of counts, glmnet's "binomial" models the second.
  if (y.kind === "matrix" && args.optional("family", "value")?.kind === "text" && args.text("family") === "binomial")
    y = { ...y, columns: y.columns.toReversed(), columnNames: undefined };
  const more = new Map([[MATRIX_RESPONSE, y]]);
  if (args.has("weights")) more.set(WEIGHTS, perRow(args, "weights", x.rowCount));
  if (args.has("offset")) more.set(OFFSET, perRow(args, "offset", x.rowCount));
  const [weights, offset] = [WEIGHTS, OFFSET].map((column) => (more.has(column) ? name(column) : undefined));
  const formula = args.has("formula")
    ? toFormula(args.formula("formula"))
    : { response: name(MATRIX_RESPONSE), right: name(".") };
  return { formula, dataset: withColumns(x, more), weights, offset };
}

/** `x[1, ]` is a vector. */
function oneRow({ values, names }: NumberColumn): DataFrame {
  const columns = Array.from(values, (value) => numberValue(value));
  return new DataFrame(names ?? columns.map((_, j) => `V${j + 1}`), columns, 1);
}

/** The rows to predict. Columns are matched by name, and by position only where the model or the matrix has no names. */
export function rowsToPredict(args: Arguments, model: GlmnetModel): DataFrame | undefined {
  if (!args.has("newx")) return newRows(args);
  const value = args.value("newx");
  const rows = value?.kind === "number" ? oneRow(value) : args.frame("newx");
  if (!isOfMatrices(model))
    return args.has("newoffset")
      ? args.refuse("newoffset", "left out, since the model's formula has any offset")
      : rows;
  const own = model.inputs.map((input) => input.name).filter((input) => input !== OFFSET);
  const isNameless =
    (value?.kind === "matrix" && !value.columnNames) ||
    (value?.kind === "number" && !value.names) ||
    own.every((input, j) => input === `V${j + 1}`);
  if (isNameless && rows.names.length !== own.length)
    args.refuse("newx", `a matrix of ${counted(own.length, "column")}`);
  const hasOffset = model.fit.predictors[0].offset !== undefined;
  const more = new Map(hasOffset ? [[OFFSET, perRow(args, "newoffset", rows.rowCount)]] : []);
  return withColumns(rows, more, isNameless ? own : rows.names);
}
