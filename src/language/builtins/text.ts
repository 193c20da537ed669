import { lengthOf } from "../../data/column";
import { TildefitError } from "../../errors";
import { asNumbers, asTexts, isDate, numbers } from "../../expr/functions/coerce";
import { memoized } from "../../memo";
import { deparse } from "../../parser/deparse";
import { exponential, fixed, formatGeneral } from "../../numeric/decimals";
import { formatNumbers, formatPValues } from "../../report/numbers";
import { alignLeft, alignRight, padded } from "../../report/text";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { applyVectorFunction, asVector, STRING_COST } from "../convert";
import { logicalValue, textValue, type Value, type Vector } from "../value";

const CONVERSION = /%(?:(\d+)\$)?([-+ 0#]*)(\d*)(?:\.(\d*))?([a-zA-Z%]?)/g;
const MOST_WIDTH = 8191;
const MOST_DIGITS = 99;

/** A factor's codes, made once and not for each element. */
const codesIfFactor = memoized((vector: Vector): Vector =>
  vector.kind === "factor" ? numbers(asNumbers(vector)) : vector,
);

/** One of C's conversions, on one element. */
function convert(
  vector: Vector,
  row: number,
  flags: string,
  width: number,
  precision: number | undefined,
  type: string,
): string {
  if (width > MOST_WIDTH || (precision ?? 0) > MOST_DIGITS)
    throw new TildefitError("limit", "The format's width or precision is too large.");
  const align = flags.includes("-") ? alignLeft : alignRight;
  if (type === "s")
    return align(
      [...((vector as { values: readonly (string | null)[] }).values[row] ?? "NA")].slice(0, precision).join(""),
      width,
    );
  if (!type || !"difeEgG".includes(type))
    throw new TildefitError("bad-argument", `The format "%${type}" is not one of %d, %f, %e, %g, %s and %%.`);
  if (vector.kind === "text")
    throw new TildefitError("bad-argument", `The format "%${type}" needs numbers. For text, use %s.`);
  const value = asNumbers(codesIfFactor(vector))[row];
  if ("di".includes(type) && value % 1)
    throw new TildefitError("bad-argument", `The format "%d" needs whole numbers. For ${value}, use %f or %g.`);
  const write = { d: fixed, i: fixed, f: fixed, e: exponential, g: formatGeneral }[type.toLowerCase()] ?? fixed;
  const digits = "di".includes(type) ? 0 : Math.max(precision ?? 6, "gG".includes(type) ? 1 : 0);
  if (!Number.isFinite(value)) return align(fixed(value, 0), width);
  const body = write(Math.abs(value), digits);
  const sign = value < 0 ? "-" : (["+", " "].find((flag) => flags.includes(flag)) ?? "");
  const filled = flags.includes("0") && !flags.includes("-") ? body.padStart(width - sign.length, "0") : body;
  return align(sign + ("EG".includes(type) ? filled.toUpperCase() : filled), width);
}

function sprintf(args: Arguments): Value {
  const formats = args.texts("fmt");
  const vectors = args.restValues().map((value) => asVector(value, "sprintf()"));
  const lengths = [formats.length, ...vectors.map(lengthOf)];
  for (const length of lengths) args.context.allocate(STRING_COST * length);
  const texts: Vector[] = [];
  const lines = Array.from({ length: lengths.includes(0) ? 0 : lengths.reduce((a, b) => Math.max(a, b)) }, (_, row) => {
    let next = 0;
    args.context.tick();
    const format = formats[row % formats.length];
    args.context.allocate(format.length);
    return format.replace(CONVERSION, (_, position?: string, flags = "", width = "", precision?: string, type = "") => {
      if (type === "%") return "%";
      const index = position ? Number(position) - 1 : next++;
      if (!vectors[index]) throw new TildefitError("bad-argument", "sprintf() has more formats than values.");
      const vector = type === "s" ? (texts[index] ??= textValue(asTexts(vectors[index]))) : vectors[index];
      const text = convert(
        vector,
        row % lengthOf(vector),
        flags,
        Number(width),
        precision === undefined ? undefined : Number(precision),
        type,
      );
      args.context.allocate(text.length);
      return text;
    });
  });
  return textValue(lines);
}

/** The argument `digits`, within the range that R allows. */
export function digitsOf(args: Arguments, name = "digits"): number | undefined {
  const digits = args.optional(name, "count");
  return digits === undefined ? undefined : digits <= 22 ? Math.max(1, digits) : args.refuse(name, "at most 22");
}

function withMarks(args: Arguments, cell: string): string {
  const mark = args.optional("big.mark", "text");
  return mark
    ? cell.replace(/\d{4,22}/, (whole, at: number) =>
        cell[at - 1] === "." ? whole : whole.replace(/\B(?=(\d{3})+$)/g, () => mark),
      )
    : cell;
}

function widthOf(args: Arguments, count: number): number {
  const width = args.optional("width", "number") ?? 0;
  if (Math.abs(width) > MOST_WIDTH) args.refuse("width", `at most ${MOST_WIDTH}`);
  args.context.allocate(count * (STRING_COST + Math.abs(width) / 8));
  return width;
}

function format(args: Arguments): Value {
  const value = args.value("x");
  if (value?.kind === "code") return textValue(deparse(value.expr));
  const vector = args.vector("x");
  args.context.allocate(STRING_COST * lengthOf(vector));
  const pattern = args.has("format") ? "format" : "trim";
  if (isDate(vector) && args.has(pattern))
    return applyVectorFunction("strftime", [vector, args.vector(pattern)], args.context);
  const isNumber = vector.kind === "number" && vector.type !== "date";
  const nsmall = args.optional("nsmall", "count");
  if ((nsmall ?? 0) > 20) args.refuse("nsmall", "at most 20");
  const cells = isNumber
    ? formatNumbers(vector.values, digitsOf(args), { nsmall, scientific: args.optional("scientific", "flag") }).map(
        (cell) => withMarks(args, cell.trim()),
      )
    : asTexts(vector).map((text) => text ?? "NA");
  const align =
    isNumber || vector.kind === "logical" || args.choice("justify", ["left", "right"]) === "right"
      ? alignRight
      : alignLeft;
  const width = widthOf(args, cells.length);
  const values = (args.optional("trim", "flag") ? cells : padded(cells, align)).map((cell) => align(cell, width));
  return { ...textValue(values), names: vector.names };
}

function formatC(args: Arguments): Value {
  const vector = args.vector("x");
  const type =
    args.optional("format", "text") ??
    (vector.kind === "text" ? "s" : vector.kind === "number" && vector.type ? "d" : "g");
  const source = type === "s" ? textValue(asTexts(vector)) : vector;
  const [width, digits] = [widthOf(args, lengthOf(vector)), args.optional("digits", "count")];
  const flags = (args.optional("flag", "text") ?? "") + (width < 0 ? "-" : "");
  const cell = (_: unknown, row: number): string =>
    withMarks(args, convert(source, row, flags, Math.abs(width), digits ?? (type === "f" ? 4 : undefined), type));
  return { ...textValue(Array.from({ length: lengthOf(vector) }, cell)), names: vector.names };
}

const affix = (method: "startsWith" | "endsWith", name: string): Builtin =>
  builtin(`x, ${name}`, (args) => logicalValue(args.texts("x").map((value) => value[method](args.text(name)))));

/** Numbers as text. */
export const text: Builtins = {
  sprintf: builtin("fmt, ...", sprintf),
  format: builtin("x, trim, digits, nsmall, justify, width, scientific, big.mark, format", format),
  formatC: builtin("x, width, digits, format, flag, big.mark", formatC),
  "format.pval": builtin("pv, digits, eps", (args) =>
    textValue(formatPValues(args.numbers("pv"), digitsOf(args), args.optional("eps", "number"))),
  ),
  toString: builtin("x", (args) => textValue(args.texts("x").join(", "))),
  startsWith: affix("startsWith", "prefix"),
  endsWith: affix("endsWith", "suffix"),
};
