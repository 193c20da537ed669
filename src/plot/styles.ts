import * as Plot from "@observablehq/plot";
import { resolveColor } from "../report/plots/colors";
import type { Style } from "../report/plots/figure";
import { displayText, FONT_SIZE } from "./text";

const INK = "#1f2933";

const dashPatterns = new Map<Style["dash"], readonly number[]>([
  ["dashed", [4, 4]],
  ["dotted", [1, 3]],
  ["dotdash", [1, 3, 4, 3]],
  ["longdash", [8, 4]],
  ["twodash", [2, 3, 6, 3]],
]);

export const colorOf = (style: Style, otherwise = INK): string => resolveColor(style.color ?? otherwise);

export function strokeOptions(style: Style): Plot.MarkOptions {
  const width = 1.2 * (style.width ?? 1);
  const pattern = dashPatterns.get(style.dash)?.map((length) => length * Math.max(width, 1));
  return { stroke: colorOf(style), strokeWidth: width, strokeDasharray: pattern?.join(), strokeLinecap: "butt" };
}

/** A shape or a character at each of `data`, placed by `options`. */
export function pointMarks(data: Plot.Data, style: Style, options: Plot.DotOptions & Plot.TextOptions): Plot.Markish {
  const { shape = "circle", size = 1, character, fill } = style;
  if (character) {
    const font = {
      fill: colorOf(style),
      fontSize: FONT_SIZE * size,
      textAnchor: "middle",
      lineAnchor: "middle",
    } as const;
    return Plot.text(data, { ...options, ...font, text: () => displayText(character) });
  }
  const outline = style.hollow || ["plus", "times", "asterisk"].includes(shape);
  const paint = outline
    ? { stroke: colorOf(style), strokeWidth: 1.1 * (style.width ?? 1), fill: fill && resolveColor(fill) }
    : { fill: colorOf(style) };
  return Plot.dot(data, { ...options, ...paint, symbol: shape, r: 3 * size });
}

export function fillOptions(kind: "band" | "bars", style: Style): Plot.MarkOptions {
  if (kind === "band") return { fill: colorOf(style), fillOpacity: 0.18 };
  const outline = strokeOptions({ ...style, color: style.border, width: 0.6 * (style.width ?? 1) });
  return { ...outline, fill: colorOf(style, "#d9dee4") };
}
