import type { Figure, Layer } from "./figure";
import { finiteRange } from "./thinning";

function coordinates(layer: Layer, side: "x" | "y"): readonly number[] {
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
  return least <= greatest ? [least, greatest] : log ? [1, 10] : [0, 1];
}
