import * as Plot from "@observablehq/plot";
import type { Labels, sides } from "../report/plots/figure";
import type { FigureLayout } from "./layout";
import { colorOf } from "./styles";
import { displayText, FONT_SIZE, LINE_HEIGHT, shortened, textWidth } from "./text";

/** A rectangle by its middle, in pixels from the frame's top left corner. */
interface Box {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** The step from a point towards each side, with y counted downwards. */
const directions: Record<(typeof sides)[number], readonly [number, number]> = {
  above: [0, -1],
  right: [1, 0],
  left: [-1, 0],
  below: [0, 1],
};

const SCALE = 0.9;
const POINT_SIZE = 6;
/** It keeps a name legible among other points. */
const HALO = { stroke: "white", strokeWidth: 3 };

const overlap = (a: Box, b: Box): boolean =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;

/** For each label in turn, the nearest place in the frame that covers no earlier label and no labelled point. */
function freeBoxes(
  points: readonly Box[],
  texts: readonly string[],
  size: number,
  frame: FigureLayout["frame"],
): Box[] {
  const taken = [...points];
  return points.map((point, i) => {
    const [width, height] = [size * textWidth(texts[i]) + 2, size * LINE_HEIGHT];
    const candidates = [0, -1, 1, -2, 2].flatMap((line) =>
      Object.values(directions).map(([across, down]) => ({
        x: point.x + across * (width / 2 + 4),
        y: point.y + down * (height / 2 + 4) + line * height,
        width,
        height,
      })),
    );
    const isFree = (box: Box): boolean =>
      Math.abs(2 * box.x - frame.width) + width <= frame.width &&
      Math.abs(2 * box.y - frame.height) + height <= frame.height &&
      !taken.some((other) => overlap(box, other));
    taken.push(candidates.find(isFree) ?? candidates[0]);
    return taken[taken.length - 1];
  });
}

/** A line from a point to the edge of its label, if the label is too far off to be plainly its own. */
function leader(at: Plot.DotOptions, { dx, dy }: { dx: number; dy: number }, { width, height }: Box): Plot.Markish {
  const toward = (middle: number, length: number): number =>
    Math.sign(middle) * Math.max(Math.abs(middle) - length / 2, 0);
  const [x, y] = [toward(dx, width), toward(dy, height)];
  const symbol: Plot.SymbolImplementation = {
    draw(path: CanvasPath) {
      path.moveTo(0, 0);
      path.lineTo(x, y);
    },
  };
  return Math.hypot(x, y) > POINT_SIZE ? Plot.dot([0], { ...at, symbol, stroke: "#9aa5b1", strokeWidth: 0.8 }) : null;
}

/** The marks of text on or beside points. */
export function labelMarks(layer: Labels, { across, up, frame }: FigureLayout): Plot.Markish {
  const { x, y, side, offset = 0.5, angle = 0 } = layer;
  const size = SCALE * (layer.size ?? 1);
  const font = { fill: colorOf(layer), fontSize: size * FONT_SIZE, rotate: -angle };
  if (side !== "free") {
    const [right, down] = side ? directions[side] : [0, 0];
    const gap = offset * FONT_SIZE;
    const textAnchor = (["end", "middle", "start"] as const)[right + 1];
    const lineAnchor = (["bottom", "middle", "top"] as const)[down + 1];
    return Plot.text(layer.text.map(displayText), {
      x,
      y,
      ...font,
      dx: right * gap,
      dy: down * gap,
      textAnchor,
      lineAnchor,
    });
  }
  const texts = shortened(layer.text, frame.width / 2);
  const points = x.map((_, i) => ({
    x: across.share(x[i]) * frame.width,
    y: (1 - up.share(y[i])) * frame.height,
    width: POINT_SIZE,
    height: POINT_SIZE,
  }));
  return freeBoxes(points, texts, size, frame).map((box, i) => {
    const isShown = overlap(points[i], { ...frame, x: frame.width / 2, y: frame.height / 2 });
    const shift = { dx: box.x - points[i].x, dy: box.y - points[i].y };
    const at = { x: [x[i]], y: [y[i]] };
    return isShown ? [leader(at, shift, box), Plot.text([texts[i]], { ...at, ...font, ...shift, ...HALO })] : null;
  });
}
