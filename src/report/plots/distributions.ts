import { takeNumbers } from "../../data/column";
import { countSteps } from "../../deadline";
import { quantileOf } from "../../expr/functions/quantile";
import { sortedRows } from "../../numeric/ordering";
import { normalQuantile } from "../../numeric/special";
import type { Layer, Slope, Style } from "./figure";
import { quartiles } from "./sample";
import { scatter } from "./thinning";

/** The normal quantile that the value of a rank, counted from 0, is plotted against. Blom's rule serves small samples. */
export function normalScore(rank: number, count: number): number {
  const shift = count <= 10 ? 3 / 8 : 1 / 2;
  return normalQuantile((rank + 1 - shift) / (count + 1 - 2 * shift));
}

/** The line through the quartiles of a normal quantile plot. */
export function quartileLine(values: Float64Array): Slope {
  const [lower, , upper] = quartiles(values);
  return { kind: "slope", intercept: (lower + upper) / 2, slope: (upper - lower) / (2 * normalQuantile(0.75)) };
}

const HALF_BOX = 0.35;

/** Tukey's box at `position`: hinges, median, whiskers to the last values within 1.5 box lengths, and the outliers. */
export function box(values: Float64Array, position: number, style: Style): Layer[] {
  if (values.length === 0) return [];
  const sorted = takeNumbers(values, sortedRows([values]));
  const halfLength = Math.ceil(sorted.length / 2);
  const [lower, middle, upper] = [sorted.subarray(0, halfLength), sorted, sorted.subarray(-halfLength)].map((part) =>
    quantileOf(part, 0.5),
  );
  const isOutlier = (value: number): boolean => (
    countSteps(),
    Math.max(lower - value, value - upper) > 1.5 * (upper - lower)
  );
  const [low = lower, high = upper] = [
    sorted.find((value) => !isOutlier(value)),
    sorted.findLast((value) => !isOutlier(value)),
  ];
  const outliers = sorted.filter(isOutlier);
  const [x1, x2] = [[position - HALF_BOX], [position + HALF_BOX]];
  const centre = [position, position];
  const { border: color, width = 1, dash, shape, character, hollow = true, size, fill } = style;
  return [
    { kind: "segments", x1: centre, x2: centre, y1: [low, upper], y2: [lower, high], color, width, dash },
    { kind: "bars", x1, x2, y1: [lower], y2: [upper], ...style },
    { kind: "segments", x1, x2, y1: [middle], y2: [middle], color, width: 2 * width },
    {
      ...scatter(
        outliers.map(() => position),
        outliers,
      ),
      ...{ color, shape, character, hollow, size, fill },
    },
  ];
}
