import { countSteps } from "../../deadline";
import { TildefitError } from "../../errors";
import { asNumbers, asTexts } from "../../expr/functions/coerce";
import { resolveColor } from "../../report/plots/colors";
import { dashes, sides, type Layer, type Shape, type Style } from "../../report/plots/figure";
import { checkChoice } from "../../suggest";
import type { Arguments } from "../arguments";
import { checkMarks } from "./plotting-canvas";

/** The nearest shape to each of R's `pch` from 0 to 25. Those up to 14 and from 21 are outlines. */
const shapes = (
  "square circle triangle plus times diamond triangle square asterisk diamond circle asterisk square circle square " +
  "square circle triangle diamond circle circle circle square diamond triangle triangle"
).split(" ") as Shape[];

const shapeCharacters = new Map([
  ["o", 1],
  ["+", 3],
  ["x", 4],
  ["*", 8],
  [".", 16],
]);

const NOTHING = "#ffffff00";

type Reader = (value: string | number) => Style | undefined;

const colorOf = (value: string | number): string => (Number.isNaN(value) ? NOTHING : resolveColor(String(value)));

/** A width or a size. As in R, `NA` draws nothing. */
const amount =
  (key: "width" | "size"): Reader =>
  (value) =>
    typeof value === "string" || value < 0 || value === Infinity ? undefined : { [key]: value || 0 };

function readSymbol(value: string | number): Style | undefined {
  if (Number.isNaN(value) || value === "") return { size: 0 };
  const code = typeof value === "string" ? shapeCharacters.get(value) : Math.trunc(value);
  if (code === undefined) return { character: [...String(value)][0] };
  if (code >= 32 && code < 128) return { character: String.fromCharCode(code) };
  return shapes[code] && { shape: shapes[code], hollow: code < 15 || code > 20, ...(value === "." && { size: 0.3 }) };
}

function readDash(value: string | number): Style | undefined {
  if (!value || value === "blank") return { width: 0 };
  const dash = typeof value === "string" ? checkChoice("lty", value, dashes) : dashes[(value - 1) % dashes.length];
  return dash && { dash };
}

/**
 * How one value of each graphical parameter changes a style, if it is a valid one. It is the text, or the number, or for
 * `NA`, `NaN`. The later of two parameters prevails.
 */
const readers = {
  col: (value) => ({ color: colorOf(value) }),
  fill: (value) => ({ color: colorOf(value) }),
  border: (value) => ({ border: colorOf(value) }),
  bg: (value) => ({ fill: colorOf(value) }),
  "pt.bg": (value) => ({ fill: colorOf(value) }),
  "text.col": (value) => ({ color: colorOf(value) }),
  lwd: amount("width"),
  lty: readDash,
  cex: amount("size"),
  "pt.cex": amount("size"),
  pch: readSymbol,
  pos: (value) => sides[Number(value) - 1] && { side: sides[Number(value) - 1] },
  offset: (value) => (Number.isFinite(value) ? { offset: Number(value) } : undefined),
  srt: (value) => (Number.isFinite(value) ? { angle: Number(value) } : undefined),
} satisfies Record<string, Reader>;

type Parameter = keyof typeof readers;

/** The parameters that each kind of mark draws. */
export const styleParameters = {
  lines: ["col", "lwd", "lty"],
  series: ["col", "bg", "lwd", "lty", "cex", "pch"],
  bars: ["col", "border", "lwd", "lty"],
  boxes: ["col", "border", "bg", "lwd", "lty", "cex", "pch"],
  text: ["col", "cex", "pos", "offset", "srt"],
  legend: ["col", "fill", "border", "pt.bg", "lwd", "lty", "pt.cex", "pch"],
} as const;

/** The graphical parameters of a call. Each may be a vector, which R recycles over the items that are drawn. */
export class Styles {
  readonly #args: Arguments;
  readonly #given: { parameter: Parameter; values: ArrayLike<string | number | null> }[] = [];

  constructor(args: Arguments, parameters: readonly Parameter[]) {
    this.#args = args;
    for (const parameter of parameters) {
      const vector = args.optional(parameter, "vector");
      const values = vector && (vector.kind === "text" ? asTexts(vector) : asNumbers(vector));
      if (values?.length) this.#given.push({ parameter, values });
    }
  }

  /** The style of one item. */
  at(index: number): Style {
    const parts = this.#given.map(({ parameter, values }) => {
      const value = values[index % values.length] ?? NaN;
      const style = readers[parameter](value);
      if (style) return style;
      const message = `${this.#args.call.name}() cannot draw ${parameter} = ${Number.isNaN(value) ? "NA" : value}.`;
      throw new TildefitError("bad-argument", message, { at: this.#args.expr(parameter)?.at });
    });
    return Object.assign({}, ...parts);
  }

  /** A layer for each style among `count` items. `make` is given a function that picks that style's items from an array. */
  layers(count: number, make: (pick: <T>(values: ArrayLike<T>) => T[]) => Layer): Layer[] {
    const groups = this.groups(count) ?? [Array.from({ length: count }, (_, index) => index)];
    return groups.map((items) => ({
      ...make((values) => items.map((index) => values[index % values.length])),
      ...this.at(items[0] ?? 0),
    }));
  }

  /** The positions of `count` items, in groups that share a style. There are none if all share one. */
  groups(count: number): number[][] | undefined {
    const varying = this.#given.filter(({ values }) => values.length > 1);
    if (varying.length === 0) return undefined;
    const groups = new Map<unknown, number[]>();
    for (let index = 0; index < count; index++) {
      countSteps();
      let key: unknown;
      for (const { values } of varying) {
        const value = values[index % values.length];
        key = key === undefined ? value : `${key} ${value}`;
      }
      const group = groups.get(key);
      if (group) group.push(index);
      else checkMarks(this.#args, groups.set(key, [index]).size);
    }
    return [...groups.values()];
  }
}
