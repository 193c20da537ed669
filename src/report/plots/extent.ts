import type { Figure, Layer } from "./figure";
import { finiteRange } from "./thinning";

/** Every value that a layer has along one axis. */
export function coordinates(layer: Layer, side: "x" | "y"): readonly number[] {
  if ("x1" in layer) return side === "x" ? [...layer.x1, ...layer.x2] : [...layer.y1, ...layer.y2];
  if ("lower" in layer) return side === "x" ? layer.x : [...layer.lower, ...layer.upper];
  return "x" in layer ? layer[side] : [];
}

/** The range of values that one axis of a figure shows. Lines across the whole figure do not widen it. */
export function extentOf(figure: Figure, side: "x" | "y"): readonly [number, number] {
  const { limits, categories, log } = figure[side];
  if (limits) return limits;
  if (categories) return [0.5, categories.length + 0.5];
  const values = figure.layers.flatMap((layer) => coordinates(layer, side));
  const [least, greatest] = finiteRange(log ? values.filter((value) => value > 0) : values);
  if (least > greatest) return log ? [1, 10] : [0, 1];
  // A logarithmic axis has no zero for bars to stand on, and the shortest must still show.
  const standsOnZero = log && figure.layers.some((layer) => "y1" in layer && layer[`${side}1`].includes(0));
  return [standsOnZero ? least / 2 : least, greatest];
}
