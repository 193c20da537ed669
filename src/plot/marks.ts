import * as Plot from "@observablehq/plot";
import { TildefitError } from "../errors";
import { resolveColor } from "../report/plots/colors";
import type { Layer, Points, Style } from "../report/plots/figure";
import type { Scale } from "./scales";
import { displayText, FONT_SIZE } from "./text";

const INK = "#1f2933";

const dashPatterns = new Map<Style["dash"], readonly number[]>([
  ["dashed", [4, 4]],
  ["dotted", [1, 3]],
  ["dotdash", [1, 3, 4, 3]],
  ["longdash", [8, 4]],
  ["twodash", [2, 3, 6, 3]],
]);

const colorOf = (style: Style, otherwise = INK): string => resolveColor(style.color ?? otherwise);

export function strokeOptions(style: Style): Plot.MarkOptions {
  const width = 1.2 * (style.width ?? 1);
  const pattern = dashPatterns.get(style.dash)?.map((length) => length * Math.max(width, 1));
  return { stroke: colorOf(style), strokeWidth: width, strokeDasharray: pattern?.join(), strokeLinecap: "butt" };
}

export function dotOptions(style: Style): Plot.DotOptions {
  const { shape = "circle", size = 1 } = style;
  const outline = style.hollow || ["plus", "times", "asterisk"].includes(shape);
  const paint = outline ? { stroke: colorOf(style), strokeWidth: 1.1 } : { fill: colorOf(style) };
  return { ...paint, symbol: shape, r: 3 * size };
}

export function fillOptions(kind: "band" | "bars", style: Style): Plot.MarkOptions {
  if (kind === "band") return { fill: colorOf(style), fillOpacity: 0.18 };
  return { fill: colorOf(style, "#d9dee4"), stroke: resolveColor(style.border ?? INK), strokeWidth: 0.7 };
}

const SHADES = 5;

/** A thinned scatter is drawn in a few shades, darker where a dot stands for more rows. */
function dots(layer: Points): Plot.Markish {
  const { x, y, counts } = layer;
  if (!counts) return Plot.dot(x, { x, y, ...dotOptions(layer), fillOpacity: x.length > 200 ? 0.6 : 0.85, clip: true });
  const most = counts.reduce((a, b) => Math.max(a, b), 2);
  const shadeOf = (row: number): number => Math.round(((SHADES - 1) * Math.log(counts[row])) / Math.log(most));
  return Array.from({ length: SHADES }, (_, shade) =>
    Plot.dot(x, {
      x,
      y,
      ...dotOptions({ ...layer, hollow: false, size: 0.9 * (layer.size ?? 1) }),
      filter: (_value: number, row: number) => shadeOf(row) === shade,
      opacity: (1 + shade / (SHADES - 1)) / 2,
      clip: true,
    }),
  );
}

/** Observable Plot's marks for one layer. */
export function marksOf(layer: Layer, across: Scale, up: Scale): Plot.Markish {
  const stroke = { ...strokeOptions(layer), clip: true };
  switch (layer.kind) {
    case "points":
      return dots(layer);
    case "line":
      return Plot.line(layer.x, { x: layer.x, y: layer.y, ...stroke });
    case "labels": {
      const text = layer.text.map((label) => displayText(label));
      const font = { fill: colorOf(layer), fontSize: 0.9 * FONT_SIZE * (layer.size ?? 1) };
      return Plot.text(text, { x: layer.x, y: layer.y, ...font, dy: layer.above ? -10 : 0 });
    }
    case "band":
      return Plot.areaY(layer.x, {
        x: layer.x,
        y1: layer.lower,
        y2: layer.upper,
        ...fillOptions("band", layer),
        clip: true,
      });
    case "bars":
    case "segments": {
      const { x1, x2, y1, y2 } = layer;
      if (layer.kind === "segments") return Plot.link(x1, { x1, x2, y1, y2, ...stroke });
      return Plot.rect(x1, { x1, x2, y1, y2, ...fillOptions("bars", layer), clip: true });
    }
    case "slope": {
      const y = across.domain.map((x) => up.invert(layer.intercept + layer.slope * across.place(x)));
      return Plot.line(y, { x: across.domain, y, ...stroke });
    }
    case "horizontal":
      return Plot.ruleY(layer.at, stroke);
    case "vertical":
      return Plot.ruleX(layer.at, stroke);
    default:
      throw new TildefitError("bad-argument", `A figure has no layer of kind "${(layer as Layer).kind}".`);
  }
}
