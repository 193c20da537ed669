import type { DataFrame } from "../../data/frame";
import { denseColumns } from "../../design/design";
import { formulaExpr, toFormula, type Formula } from "../../design/formula";
import { TildefitError } from "../../errors";
import { namesIn } from "../../expr/substitute";
import { formulaOf } from "../../models/inference/support";
import { buildModelMatrix } from "../../models/model-matrix";
import { deparse } from "../../parser/deparse";
import { call, type Expr } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import { selectRows } from "../convert";
import { fittedRowNames, shownRowNames } from "../fields";
import { code, formulaValue, modelFrame, termsValue, variablesFrame } from "../formula-values";
import { rowAxis } from "../indexing";
import { contrastsOf, rowsOf, scopeOf } from "../model-call";
import { positionsOf } from "../positions";
import { printValue } from "../printing";
import { integerValue, printed, textValue, type Value } from "../value";
import { completeRows, vectorsOf } from "./rows";

/** The formula that an argument is, or that its model has. */
function formulaIn(args: Arguments, name: string): Formula {
  return args.value(name)?.kind === "model" ? formulaOf(args.model(name)) : toFormula(args.formulas(name));
}

function frameIn(args: Arguments): DataFrame {
  const { dataset } = rowsOf(args);
  if (dataset.kind === "frame") return dataset;
  throw new TildefitError("unsupported", `${args.call.name}() needs rows that are in memory.`);
}

function modelMatrix(args: Arguments): Value {
  const { context } = args;
  let matrix;
  if (args.value("object")?.kind === "model" && !args.has("data")) {
    const model = args.model("object");
    const { chunk, frame, designs } = model.training("model.matrix()");
    if (designs.length === 0) throw new TildefitError("unsupported", "A written likelihood has no model matrix.");
    const [{ columns }] = designs;
    matrix = {
      kind: "matrix" as const,
      rowCount: chunk.length,
      columns: denseColumns(designs[0], frame, chunk, context),
      columnNames: columns.map(({ name }) => name),
      rowNames: fittedRowNames(model, chunk.length),
      assign: columns.map(({ term }) => term),
    };
  } else {
    const options = { contrasts: contrastsOf(args, "contrasts.arg"), scope: scopeOf(args.environment) };
    const data = frameIn(args);
    const built = buildModelMatrix(formulaIn(args, "object"), data, options, context);
    matrix = { ...built, rowNames: built.rowNames ?? shownRowNames(data, built.rowCount) };
  }
  const { assign, ...value } = matrix;
  const attributes = new Map([["assign", integerValue(assign)]]);
  const print = (digits?: number): string =>
    `${printValue(value, { digits })}\nattr(,"assign")\n${printValue(integerValue(assign))}`;
  return printed(value, print, { attributes });
}

const formula = builtin("x", (args) => formulaValue(formulaIn(args, "x")));

/** Formulas as values, and what they make of data. */
export const formulas: Builtins = {
  formula,
  "as.formula": formula,
  reformulate: builtin("termlabels, response, intercept", (args) => {
    const parse = (text: string): Expr => parseExpression(text, args.context.limits);
    const right = parse(
      args.texts("termlabels").join(" + ") + (args.optional("intercept", "flag") === false ? " - 1" : ""),
    );
    return code(args.has("response") ? call("~", parse(args.text("response")), right) : call("~", right));
  }),
  "all.vars": builtin("expr", (args) => textValue([...namesIn(formulaExpr(formulaIn(args, "expr")))])),
  deparse: builtin("expr", (args) => {
    const value = args.value("expr");
    return value?.kind === "code" ? textValue(deparse(value.expr)) : args.refuse("expr", "a formula or a call");
  }),
  terms: builtin("x, data", (args) =>
    termsValue(formulaIn(args, "x"), args.optional("data", "frame")?.names, args.context),
  ),
  "model.response": builtin("data", (args) => {
    const frame = args.frame("data");
    const response = frame.names.length > 0 ? frame.columnAt(0) : args.refuse("data", "a model's frame");
    return response.kind === "matrix" ? response : { ...response, names: shownRowNames(frame) };
  }),
  "model.matrix": builtin("object, data, contrasts.arg", modelMatrix),
  "model.frame": builtin("formula, data", (args) => {
    if (args.value("formula")?.kind === "model") return modelFrame(args.model("formula"), args.environment);
    const frame = variablesFrame(formulaIn(args, "formula"), frameIn(args), args.environment);
    return selectRows(frame, positionsOf(completeRows(vectorsOf(frame)), rowAxis(frame)));
  }),
};
