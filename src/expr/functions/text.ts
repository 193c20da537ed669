import { codedText, lengthOf, takeFromColumn, type Column } from "../../data/column";
import { combinationsOf, distinct } from "../../data/factor";
import { countSteps } from "../../deadline";
import { asTexts, flatten, integers, shapedLike, texts } from "./coerce";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

/** Long columns mostly repeat a few combinations, as those of `state^year` do, and each is pasted once. */
function paste(args: Arguments, separator: string): Column {
  const columns = args.rest().map(({ value }) => flatten(value));
  const length = columns.reduce((longest, column) => Math.max(longest, lengthOf(column)), 0);
  const long = columns.filter((column) => lengthOf(column) > 1);
  if (length < 1000 || args.optional("collapse") || long.some((column) => lengthOf(column) < length))
    return pasteEach(columns, separator, args);
  args.context.allocate(length);
  const { codes, rows } = combinationsOf(long);
  if (rows.length > length / 2) return pasteEach(columns, separator, args);
  const few = columns.map((column) => (lengthOf(column) > 1 ? takeFromColumn(column, rows) : column));
  const labels = distinct(asTexts(pasteEach(few, separator, args)));
  return codedText(
    codes.map((code) => labels.codes[code]),
    labels.found,
  );
}

function pasteEach(columns: readonly Column[], separator: string, args: Arguments): Column {
  const parts = columns.map((column) => asTexts(column));
  const length = parts.reduce((longest, part) => Math.max(longest, part.length), 0);
  const collapse = args.optional("collapse") && args.text("collapse", "");
  // Text can double in each statement, so its characters count against the limits as elements do.
  let characters = length * (separator.length * parts.length + (collapse?.length ?? 0));
  for (const part of parts) {
    characters += part.reduce((sum, text) => sum + (text?.length ?? 2), 0) * Math.ceil(length / (part.length || 1));
  }
  args.context.allocate(Math.max(length, Math.ceil(characters / 8)));
  const piece = (part: readonly (string | null)[], row: number): string =>
    part.length ? (part[row % part.length] ?? "NA") : "";
  const joined = new Array<string>(length);
  const pieces = parts.map(() => "");
  for (let row = 0; row < length; row++) {
    countSteps(parts.length);
    for (let j = 0; j < parts.length; j++) pieces[j] = piece(parts[j], row);
    // Adding is quicker, but a long chain of sums takes more memory than was charged.
    if (parts.length > 4) joined[row] = pieces.join(separator);
    else joined[row] = pieces.reduce((text, next) => text + separator + next);
  }
  return texts(collapse === undefined ? joined : [joined.join(collapse)]);
}

function edit(parameters: string[], editor: (args: Arguments) => (text: string) => string): VectorFunction {
  return {
    parameters,
    rowWise: ["x"],
    apply(args) {
      const [x, change] = [args.vector("x"), editor(args)];
      return shapedLike(
        texts(asTexts(x).map((text) => (text === null ? null : (countSteps(text.length), change(text))))),
        x,
      );
    },
  };
}

export const textFunctions: FunctionTable = {
  paste: {
    parameters: ["...", "sep", "collapse"],
    rowWise: ["..."],
    apply: (args) => paste(args, args.text("sep", " ")),
  },
  paste0: { parameters: ["...", "collapse"], rowWise: ["..."], apply: (args) => paste(args, "") },
  toupper: edit(["x"], () => (text) => text.toUpperCase()),
  tolower: edit(["x"], () => (text) => text.toLowerCase()),
  trimws: edit(["x"], () => (text) => text.trim()),
  substr: edit(["x", "start", "stop"], (args) => {
    const [start, stop] = [Math.max(args.number("start") - 1, 0), Math.max(args.number("stop"), 0)];
    return (text) => [...text].slice(start, stop).join("");
  }),
  nchar: {
    parameters: ["x"],
    rowWise: ["x"],
    apply(args) {
      const x = args.vector("x");
      return shapedLike(
        integers(asTexts(x).map((text) => (text === null ? NaN : (countSteps(text.length), [...text].length)))),
        x,
      );
    },
  },
};
