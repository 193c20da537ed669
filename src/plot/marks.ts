import * as Plot from "@observablehq/plot";
import { TildefitError } from "../errors";
import type { Layer, Points, Spans } from "../report/plots/figure";
import { labelMarks } from "./labels";
import type { FigureLayout } from "./layout";
import type { Scale } from "./scales";
import { fillOptions, pointMarks, strokeOptions } from "./styles";

const SHADES = 5;

/** A thinned scatter is drawn in a few shades, darker where a dot stands for more rows. */
function dots(layer: Points): Plot.Markish {
  const { x, y, counts } = layer;
  if (!counts) return pointMarks(x, layer, { x, y, fillOpacity: x.length > 200 ? 0.6 : 0.85, clip: true });
  const most = counts.reduce((a, b) => Math.max(a, b), 2);
  const shadeOf = (row: number): number => Math.round(((SHADES - 1) * Math.log(counts[row])) / Math.log(most));
  const style = { ...layer, hollow: false, size: 0.9 * (layer.size ?? 1) };
  return Array.from({ length: SHADES }, (_, shade) =>
    pointMarks(x, style, {
      x,
      y,
      filter: (_value: number, row: number) => shadeOf(row) === shade,
      opacity: (1 + shade / (SHADES - 1)) / 2,
      clip: true,
    }),
  );
}

/** On a logarithmic axis zero is infinitely far off, so what reaches it along the axis runs to the frame's edge. */
function toEdge(values: readonly number[], { options, domain }: Scale, isAlong: (row: number) => boolean): number[] {
  return values.map((value, row) =>
    options.type === "log" && value <= 0 && isAlong(row) ? Math.min(...domain) : value,
  );
}

function spanEnds(
  { kind, x1, x2, y1, y2 }: Spans,
  { across, up }: FigureLayout,
): Record<"x1" | "x2" | "y1" | "y2", number[]> {
  const isLevel = (row: number): boolean => kind === "bars" || y1[row] === y2[row];
  const isUpright = (row: number): boolean => kind === "bars" || x1[row] === x2[row];
  return {
    x1: toEdge(x1, across, isLevel),
    x2: toEdge(x2, across, isLevel),
    y1: toEdge(y1, up, isUpright),
    y2: toEdge(y2, up, isUpright),
  };
}

/** Observable Plot's marks for one layer. */
export function marksOf(layer: Layer, layout: FigureLayout): Plot.Markish {
  const { across, up } = layout;
  const stroke = { ...strokeOptions(layer), clip: true };
  switch (layer.kind) {
    case "points":
      return dots(layer);
    case "line":
      return Plot.line(layer.x, { x: layer.x, y: layer.y, ...stroke });
    case "labels":
      return labelMarks(layer, layout);
    case "band": {
      const [y1, y2] = [layer.lower, layer.upper].map((ends) => toEdge(ends, up, () => true));
      return Plot.areaY(layer.x, { x: layer.x, y1, y2, ...fillOptions("band", layer), clip: true });
    }
    case "bars":
      return Plot.rect(layer.x1, { ...spanEnds(layer, layout), ...fillOptions("bars", layer), clip: true });
    case "segments":
      return Plot.link(layer.x1, { ...spanEnds(layer, layout), ...stroke });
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
