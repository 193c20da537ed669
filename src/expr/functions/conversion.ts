import { checkAsLabels } from "../../data/factor";
import type { Column, NumberColumn } from "../../data/column";
import { countSteps } from "../../deadline";
import { deparse } from "../../parser/deparse";
import { asNumbers, asTexts, integers, isCategorical, logicals, numbers, texts } from "./coerce";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

function toNumbers(args: Arguments): NumberColumn {
  const x = args.column("x");
  const values = asNumbers(x);
  const unread =
    x.kind === "text" && x.values.find((text, row) => Number.isNaN(values[row]) && text?.trim() && text !== "NA");
  if (unread) args.context.warn("coercion", `In ${deparse(args.call)}, text such as "${unread}" becomes NA.`);
  return x.kind === "number" && x.borrowed ? { kind: "number", values, borrowed: true } : numbers(values);
}

function toIntegers(args: Arguments): NumberColumn {
  const values = toNumbers(args).values.slice();
  for (let row = 0; row < values.length; row++)
    values[row] = Number.isFinite(values[row]) ? Math.trunc(values[row]) : NaN;
  return integers(values);
}

function toLogicals(x: Column): Column {
  if (!isCategorical(x)) return logicals(asNumbers(x).map((value) => Math.abs(Math.sign(value))));
  const read = (text: string | null): number =>
    /^(T|TRUE|true|True)$/.test(text ?? "") ? 1 : /^(F|FALSE|false|False)$/.test(text ?? "") ? 0 : NaN;
  return logicals(asTexts(x).map((text) => (countSteps(), read(text))));
}

const conversion = (apply: VectorFunction["apply"]): VectorFunction => ({ parameters: ["x"], rowWise: ["x"], apply });

export const conversionFunctions: FunctionTable = {
  "as.numeric": conversion(toNumbers),
  "as.double": conversion(toNumbers),
  "as.integer": conversion(toIntegers),
  "as.character": conversion((args) => texts(asTexts(checkAsLabels(args.column("x"))))),
  "as.logical": conversion((args) => toLogicals(args.column("x"))),
  "as.vector": conversion((args) => {
    const x = args.vector("x");
    return x.kind === "factor" ? texts(asTexts(x)) : { ...x, names: undefined };
  }),
};
