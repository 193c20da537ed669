import * as Plot from "@observablehq/plot";
import type { Figure, LegendEntry } from "../report/plots/figure";
import { dotOptions, fillOptions, strokeOptions } from "./marks";
import { displayText, textWidth } from "./text";

const ROW_HEIGHT = 18;
const SWATCH_WIDTH = 22;

/** A key in rows above the frame, where it hides no data. Plot's own legends are HTML, which an SVG file cannot hold. */
export interface Legend {
  readonly height: number;
  readonly marks: Plot.Markish;
}

type Offset = { readonly frameAnchor: "top-left"; readonly dx: number; readonly dy: number };

function swatch(entry: LegendEntry, offset: Offset): Plot.Markish {
  const middle = { ...offset, dx: offset.dx + SWATCH_WIDTH / 2 };
  if (entry.kind === "points") return Plot.dot([0], { ...middle, ...dotOptions({ ...entry, size: 1.2 }) });
  if (entry.kind === "bars" || entry.kind === "band") {
    return Plot.dot([0], { ...middle, ...fillOptions(entry.kind, entry), symbol: "square", r: 6.5 });
  }
  const stroke: Plot.SymbolImplementation = {
    draw(path: CanvasPath) {
      path.moveTo(-SWATCH_WIDTH / 2, 0);
      path.lineTo(SWATCH_WIDTH / 2, 0);
    },
  };
  return Plot.dot([0], { ...middle, ...strokeOptions(entry), symbol: stroke });
}

/** The key of a figure, wrapped to `width` pixels. */
export function legendOf(figure: Figure, width: number): Legend {
  const entries = figure.legend ?? figure.layers.flatMap(({ name, ...layer }) => (name ? [{ ...layer, name }] : []));
  let [left, row] = [0, 0];
  const placed = entries.map((entry) => {
    const text = displayText(entry.name, 48);
    const needed = SWATCH_WIDTH + 5 + textWidth(text);
    if (left > 0 && left + needed > width) [left, row] = [0, row + 1];
    left += needed + 10;
    return { entry, text, left: left - needed - 10, row };
  });
  const height = entries.length ? (row + 1) * ROW_HEIGHT + 4 : 0;
  const marks = placed.map(({ entry, text, left, row }) => {
    const offset: Offset = { frameAnchor: "top-left", dx: left, dy: (row + 0.5) * ROW_HEIGHT - height };
    return [swatch(entry, offset), Plot.text([text], { ...offset, dx: left + SWATCH_WIDTH + 5, lineAnchor: "middle" })];
  });
  return { height, marks };
}
