import * as Plot from "@observablehq/plot";
import type { Figure, LegendEntry } from "../report/plots/figure";
import { colorOf, fillOptions, pointMarks, strokeOptions } from "./styles";
import { shortened, textWidth } from "./text";

const ROW_HEIGHT = 18;
const SWATCH_WIDTH = 22;
/** How much wider bold text is. */
const BOLD = 1.1;

/** A key in rows above the frame, where it hides no data. Plot's own legends are HTML, which an SVG file cannot hold. */
export interface Legend {
  readonly height: number;
  readonly marks: Plot.Markish;
}

type Offset = { readonly frameAnchor: "top-left"; readonly dx: number; readonly dy: number };

function swatch(entry: LegendEntry, offset: Offset): Plot.Markish {
  const middle = { ...offset, dx: offset.dx + SWATCH_WIDTH / 2 };
  const point = pointMarks([0], { ...entry, size: Math.min(1.2 * (entry.size ?? 1), 2.6) }, middle);
  if (entry.kind === "points") return point;
  if (entry.kind === "bars" || entry.kind === "band") {
    return Plot.dot([0], { ...middle, ...fillOptions(entry.kind, entry), symbol: "square", r: 6.5 });
  }
  const stroke: Plot.SymbolImplementation = {
    draw(path: CanvasPath) {
      path.moveTo(-SWATCH_WIDTH / 2, 0);
      path.lineTo(SWATCH_WIDTH / 2, 0);
    },
  };
  const line = Plot.dot([0], { ...middle, ...strokeOptions(entry), symbol: stroke });
  return entry.shape || entry.character ? [line, point] : line;
}

/** The key of a figure, wrapped to `width` pixels. */
export function legendOf(figure: Figure, width: number): Legend {
  const entries: readonly LegendEntry[] =
    figure.legend ?? figure.layers.flatMap(({ name, ...layer }) => (name ? [{ ...layer, name }] : []));
  const [title] = shortened([figure.legendTitle ?? ""], width / BOLD);
  const texts = shortened(
    entries.map(({ name }) => name),
    width - SWATCH_WIDTH - 5,
  );
  let [left, row] = [title ? BOLD * textWidth(title) + 10 : 0, 0];
  const placed = entries.map((entry, i) => {
    const needed = SWATCH_WIDTH + 5 + textWidth(texts[i]);
    if (left > 0 && left + needed > width) [left, row] = [0, row + 1];
    left += needed + 10;
    return { entry, text: texts[i], left: left - needed - 10, row };
  });
  const height = entries.length ? (row + 1) * ROW_HEIGHT + 4 : 0;
  const offsetOf = (dx: number, row: number): Offset => ({
    frameAnchor: "top-left",
    dx,
    dy: (row + 0.5) * ROW_HEIGHT - height,
  });
  const words = (text: string, options: Plot.TextOptions): Plot.Markish =>
    Plot.text([text], { ...options, lineAnchor: "middle" });
  const marks = placed.map(({ entry, text, left, row }) => [
    swatch(entry, offsetOf(left, row)),
    words(text, { ...offsetOf(left + SWATCH_WIDTH + 5, row), fill: colorOf({ color: entry.textColor }) }),
  ]);
  return { height, marks: [title ? words(title, { ...offsetOf(0, 0), fontWeight: 600 }) : null, marks] };
}
