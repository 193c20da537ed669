import { asTexts } from "../../expr/functions/coerce";
import type { MeansSummary } from "../../inference/means/summary";
import type { Figure } from "./figure";
import { seriesColors } from "./palettes";
import { scatter } from "./thinning";

/** Each mean or contrast with its interval, in the order of their table. */
export function meansFigure({ labels, heading, rows }: MeansSummary): Figure {
  const texts = [...labels.values()].map(asTexts);
  const categories = rows.map((_, row) => texts.map((column) => column[row]).join(", "));
  // The y axis counts upwards, and the table reads downwards.
  const y = rows.map((_, row) => rows.length - row);
  const [x1, x, x2] = (["confLow", "estimate", "confHigh"] as const).map((key) => rows.map((row) => row[key] ?? NaN));
  const [color] = seriesColors;
  return {
    x: { label: heading },
    y: { label: [...labels.keys()].join(", "), categories: categories.toReversed() },
    layers: [
      { kind: "segments", x1, x2, y1: y, y2: y, color, width: 2 },
      { ...scatter(x, y), color, size: 1.4 },
    ],
  };
}
