import { countSteps } from "../../deadline";
import { asNumbers, asTexts } from "../../expr/functions/coerce";
import { resolveColor } from "../../report/plots/colors";
import { dashes, type Shape, type Style } from "../../report/plots/figure";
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
]);

const NOTHING = "#ffffff00";

/** How one value of each graphical parameter changes a style. It is the text, or the number, or for `NA`, `NaN`. */
const readers: Record<string, (value: string | number) => Style> = {
  col: (value) => ({ color: Number.isNaN(value) ? NOTHING : resolveColor(String(value)) }),
  border: (value) => ({ border: Number.isNaN(value) ? NOTHING : resolveColor(String(value)) }),
  lwd: (value) => (Number(value) >= 0 && Number(value) < Infinity ? { width: Number(value) } : {}),
  cex: (value) => (Number(value) >= 0 && Number(value) < Infinity ? { size: Number(value) } : {}),
  lty(value) {
    if (value === 0 || value === "blank") return { width: 0 };
    const dash = typeof value === "string" ? checkChoice("lty", value, dashes) : dashes[(value - 1) % dashes.length];
    return dash ? { dash } : {};
  },
  pch(value) {
    const code = typeof value === "string" ? (shapeCharacters.get(value) ?? 16) : value;
    const shape = shapes[code];
    return shape ? { shape, hollow: code < 15 || code > 20, ...(value === "." && { size: 0.3 }) } : {};
  },
};

/** The graphical parameters of a call. Each may be a vector, which R recycles over the items that are drawn. */
export class Styles {
  readonly #args: Arguments;
  readonly #given: { values: ArrayLike<string | number | null>; read: (value: string | number) => Style }[] = [];

  /** `colors` names the argument that holds the colours. */
  constructor(args: Arguments, colors = "col") {
    this.#args = args;
    for (const [parameter, read] of Object.entries(readers)) {
      const vector = args.optional(parameter === "col" ? colors : parameter, "vector");
      const values = vector && (vector.kind === "text" ? asTexts(vector) : asNumbers(vector));
      if (values?.length) this.#given.push({ values, read });
    }
  }

  /** The style of one item. */
  at(index: number): Style {
    return Object.assign({}, ...this.#given.map(({ values, read }) => read(values[index % values.length] ?? NaN)));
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
