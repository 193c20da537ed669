import { countSteps } from "../../deadline";
import { asTexts } from "../../expr/functions/coerce";
import { deparse } from "../../parser/deparse";
import { printCoefficients } from "../../report/coefficients";
import { describeColumn, printColumnSummary, printFrameSummary } from "../../report/describe";
import { formatNumber } from "../../report/numbers";
import { printStructure } from "../../report/structure";
import { alignLeft, escaped, padded } from "../../report/text";
import type { Arguments } from "../arguments";
import { builtin, command, type Builtins } from "../builtin";
import { asColumn, asVector, ITEM_COST, labelledMatrix, matrixFrame } from "../convert";
import { modelSummary } from "../summaries";
import { chosenDigits, printValue } from "../printing";
import { bare, describeValue, itemsOf, namedValue, printed, sizeOf, type Bare, type Value } from "../value";
import { aovSummary, isAov } from "../variance-tables";
import { digitsOf } from "./text";

function wordsOf(value: Bare, digits?: number): string[] {
  if (value?.kind === "list") return itemsOf(value).flatMap((item) => wordsOf(bare(item), digits));
  if (value?.kind === "code") return [deparse(value.expr)];
  const vector = asVector(value, "cat()");
  if (vector.kind !== "number" || vector.type) return asTexts(vector).map((word) => word ?? "NA");
  return Array.from(vector.values, (number) => formatNumber(number, digits));
}

function write(args: Arguments, words: string[], separator: string, end = ""): void {
  args.context.allocate(words.reduce((sum, word) => (countSteps(), sum + word.length + separator.length), 0));
  args.session.write(words.join(separator) + end);
}

function structure(value: Bare, indent = " "): string {
  if (value === null) return " NULL";
  if (value.kind === "list") {
    const labels = padded(
      value.items.map((_, index) => escaped(value.names?.[index] ?? "")),
      alignLeft,
    );
    const lines = itemsOf(value).map(
      (item, index) => `${indent}$ ${labels[index]}:${structure(bare(item), `${indent} ..`)}`,
    );
    return [`List of ${lines.length}`, ...lines].join("\n");
  }
  if (value.kind === "frame") return printStructure(value);
  const isData = !["model", "family", "code", "function"].includes(value.kind);
  return isData ? printStructure(asColumn(value, "str()") ?? asVector(null, "str()")) : ` ${describeValue(value)}`;
}

function summary(args: Arguments): Value {
  const value = args.value("object");
  if (value?.kind === "model" && isAov(value.model)) return aovSummary(value.model, args.rematch("object").context);
  if (value?.kind === "model") return modelSummary(value.model, args.rematch("object, dispersion"));
  const digits = digitsOf(args.rematch("object, digits"));
  if (value?.kind === "frame" || value?.kind === "matrix") {
    const frame = value.kind === "frame" ? value : matrixFrame(value);
    const items = frame.names.map((_, j) => () => namedValue(describeColumn(asVector(frame.columnAt(j), "summary()"))));
    return printed({ kind: "list", names: frame.names, items }, (shown) => printFrameSummary(frame, shown ?? digits));
  }
  const vector = args.vector("object");
  return printed(namedValue(describeColumn(vector)), (shown) => printColumnSummary(vector, shown ?? digits));
}

/** Showing values. */
export const output: Builtins = {
  print: builtin(
    "x, digits, quote, row.names",
    (args) => {
      const options = {
        digits: digitsOf(args) ?? chosenDigits(args.environment),
        quote: args.optional("quote", "flag"),
        rowNames: args.optional("row.names", "flag"),
      };
      args.session.write(`${printValue(args.printable("x"), options)}\n`);
      return args.printable("x");
    },
    "invisible",
  ),
  printCoefmat: command("x, digits", (args) => {
    args.context.allocate(ITEM_COST * sizeOf(args.matrix("x")));
    const table = labelledMatrix(args.matrix("x"));
    if (table.columns.length < 2) args.refuse("x", "a table of estimates and their errors");
    args.session.write(`${printCoefficients(table, { digits: digitsOf(args) })}\n`);
  }),
  noquote: builtin("obj", (args) =>
    printed(args.value("obj"), (digits) => printValue(args.value("obj"), { digits, quote: false })),
  ),
  cat: command("..., sep, fill", (args) => {
    const separator = args.optional("sep", "text") ?? " ";
    const end = args.optional("fill", "flag") || separator.includes("\n") ? "\n" : "";
    args.context.allocate(args.restValues().reduce((sum, value) => sum + ITEM_COST * sizeOf(value), 0));
    const words = args.restValues().flatMap((value) => wordsOf(value, chosenDigits(args.environment)));
    write(args, words, separator, end);
  }),
  message: command("...", (args) =>
    write(
      args,
      args.restValues().flatMap((value) => asTexts(asVector(value, "message()")).map(String)),
      "",
      "\n",
    ),
  ),
  writeLines: command("text", (args) =>
    write(
      args,
      args.texts("text").map((line) => `${line}\n`),
      "",
    ),
  ),
  str: command("object", (args) => args.session.write(`${structure(args.value("object"))}\n`)),
  summary: builtin("object, ...", summary),
  "summary.lm": builtin("object", (args) => modelSummary(args.model("object"), args)),
};
