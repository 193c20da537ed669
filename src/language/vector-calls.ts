import { lengthOf, type Column } from "../data/column";
import { DataFrame } from "../data/frame";
import { callVectorFunction } from "../expr/evaluate";
import { asNumbers, splitColumns } from "../expr/functions/coerce";
import type { Expr } from "../parser/expr";
import type { Arguments } from "./arguments";
import { asColumn, asVector, STRING_COST } from "./convert";
import { chosenCodings } from "./session";
import { bare, numberValue, sizeOf, textValue, type Bare, type Value } from "./value";

/** The functions whose result, on a table or a data frame, is again one. */
const keepsShape = new Set("+ - * / ^ %% %/% round signif abs sqrt exp log log2 log10 log1p floor ceiling".split(" "));

const makesText = new Set("as.character paste paste0 nchar toupper tolower trimws substr sub gsub".split(" "));

/** Runs a call to one of the functions that formulas can use too, on any value that can be taken as a vector. */
export function callOnVectors(args: Arguments): Value {
  const { call, context } = args;
  const who = /^[a-z]/i.test(call.name) ? `${call.name}()` : `"${call.name}"`;
  const columnOf = (expr: Expr): Column | null => {
    const value = args.evaluate(expr);
    if (value?.kind === "function" && value.name.startsWith("contr.")) return textValue(value.name);
    const column = asColumn(value, who);
    if (makesText.has(call.name)) context.allocate(STRING_COST * sizeOf(column));
    return column;
  };
  const result = callVectorFunction(call, columnOf, context, chosenCodings(args.environment));
  if (!result || !keepsShape.has(call.name)) return result;
  const operands = call.args.slice(0, 2).map((expr) => bare(args.evaluate(expr)));
  const original = operands.find((value) => value?.kind === "table" || value?.kind === "frame");
  return original ? shapedLike(original, result) : result;
}

function shapedLike(original: NonNullable<Bare>, result: Column): Value {
  const flat = asVector(result, "A result");
  if (original.kind === "table")
    return lengthOf(flat) === sizeOf(original) ? { ...original, counts: asNumbers(flat) } : result;
  if (original.kind !== "frame" || lengthOf(flat) !== original.rowCount * original.names.length) return result;
  const columns = splitColumns(asNumbers(flat), original.rowCount, original.names.length);
  const vectors = columns.map((values) => numberValue(values));
  return new DataFrame(original.names, vectors, original.rowCount, original.origin);
}
