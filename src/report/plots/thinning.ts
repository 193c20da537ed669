import { countSteps } from "../../deadline";
import type { Axis, Line, Points, Spans } from "./figure";

/** A layer of more points than this is thinned. */
const MOST_POINTS = 4000;

/** At the default size a cell of this grid is about as large as a dot, so a thinned scatter covers the same area. */
const [GRID_COLUMNS, GRID_ROWS] = [128, 80];

const LINE_RUNS = 800;

/** The least and greatest finite values, or `[Infinity, -Infinity]` if there are none. */
export function finiteRange(values: ArrayLike<number>): [number, number] {
  let [least, greatest] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (!Number.isFinite(value)) continue;
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  return [least, greatest];
}

/** `count` evenly spaced numbers from `from` to `to`. */
export function evenlySpaced(from: number, to: number, count: number): number[] {
  return Array.from({ length: count }, (_, i) => from + ((to - from) * i) / Math.max(count - 1, 1));
}

/** A function from a row to its cell along one axis, which is `NaN` for a row that the axis does not show. */
function cellFinder(values: ArrayLike<number>, { log, limits }: Axis, cells: number): (row: number) => number {
  const placed = log ? Float64Array.from(values).map(Math.log) : values;
  const [least, greatest] = finiteRange(limits ? limits.map((end) => (log ? Math.log(end) : end)) : placed);
  const scale = cells / (greatest - least || 1);
  return (row) => {
    const value = placed[row];
    return value >= least && value <= greatest ? Math.min(Math.floor((value - least) * scale), cells - 1) : NaN;
  };
}

/**
 * A scatter of the complete pairs. Of a large one it keeps one row in each occupied cell of a grid, with the cell's
 * count, so the size is bounded and an isolated point is never lost.
 */
export function scatter(x: ArrayLike<number>, y: ArrayLike<number>, axes = { x: {} as Axis, y: {} as Axis }): Points {
  const pointsAt = (rows: number[]): Points => ({
    kind: "points",
    x: rows.map((row) => x[row]),
    y: rows.map((row) => y[row]),
  });
  if (x.length <= MOST_POINTS) {
    const rows = Array.from(x, (_, row) => row);
    return pointsAt(rows.filter((row) => Number.isFinite(x[row]) && Number.isFinite(y[row])));
  }
  const [across, up] = [cellFinder(x, axes.x, GRID_COLUMNS), cellFinder(y, axes.y, GRID_ROWS)];
  const counts = new Int32Array(GRID_COLUMNS * GRID_ROWS);
  const [rows, cells]: number[][] = [[], []];
  for (let row = 0; row < x.length; row++) {
    countSteps();
    const cell = across(row) * GRID_ROWS + up(row);
    if (Number.isNaN(cell) || counts[cell]++ > 0) continue;
    rows.push(row);
    cells.push(cell);
  }
  return { ...pointsAt(rows), counts: cells.map((cell) => counts[cell]) };
}

/** A line through the points in order. Of a long one it keeps, in each short run, the ends, the extremes and a gap. */
export function polyline(x: ArrayLike<number>, y: ArrayLike<number>): Line {
  if (x.length <= MOST_POINTS) return { kind: "line", x: Array.from(x), y: Array.from(y) };
  const rows: number[] = [];
  const runLength = Math.ceil(x.length / LINE_RUNS);
  for (let first = 0; first < x.length; first += runLength) {
    const last = Math.min(first + runLength, x.length) - 1;
    countSteps(runLength);
    let [left, right, low, high, gap] = [first, first, first, first, first];
    for (let row = first; row <= last; row++) {
      if (!Number.isFinite(x[row] + y[row])) {
        gap = row;
        continue;
      }
      // Negated, so that a missing first row gives way.
      if (!(x[row] >= x[left])) left = row;
      if (!(x[row] <= x[right])) right = row;
      if (!(y[row] >= y[low])) low = row;
      if (!(y[row] <= y[high])) high = row;
    }
    rows.push(...[...new Set([first, left, right, low, high, gap, last])].sort((a, b) => a - b));
  }
  return { kind: "line", x: rows.map((row) => x[row]), y: rows.map((row) => y[row]) };
}

/** A stroke from zero to each point, thinned as a line is. */
export function spikes(x: ArrayLike<number>, y: ArrayLike<number>): Spans {
  const tips = polyline(x, y);
  return { kind: "segments", x1: tips.x, x2: tips.x, y1: tips.y.map(() => 0), y2: tips.y };
}
