import type { Figure } from "../report/plots/figure";
import { type Legend, legendOf } from "./legend";
import { type Scale, scaleOf, tickWidth } from "./scales";
import { FONT_SIZE, LINE_HEIGHT, lineCount, shortened, textWidth, wrapped, wrappedNames } from "./text";

/** Where the parts of a figure go, in pixels, with its texts fitted to their room. */
export interface FigureLayout {
  readonly width: number;
  readonly height: number;
  readonly margins: Readonly<Record<"marginTop" | "marginRight" | "marginBottom" | "marginLeft", number>>;
  readonly frame: { readonly width: number; readonly height: number };
  readonly across: Scale;
  readonly up: Scale;
  /** Whether the labels of the x axis's ticks are turned by `SLANT`. */
  readonly slanted: boolean;
  readonly captions: Readonly<Record<"title" | "subtitle" | "x" | "y", string>>;
  /** Where the title starts, and how far the captions below are moved from the frame's middle to stay in the picture. */
  readonly headingLeft: number;
  readonly footShift: number;
  readonly legend: Legend;
}

/** In degrees. */
export const SLANT = 45;
export const TITLE_SIZE = 15;

/** How much wider the title's letters are than others, being larger and bold. */
const TITLE_SCALE = (1.1 * TITLE_SIZE) / FONT_SIZE;
const EDGE = 8;
/** The most lines of a category's name or a caption, and the most categories that make a figure taller. */
const [MOST_LINES, MOST_LISTED] = [3, 100];

const linesHeight = (text: string): number => LINE_HEIGHT * lineCount(text);

/** The x axis, with its labels level if they fit and otherwise slanted, and the room that they need. */
function acrossOf(
  figure: Figure,
  frameWidth: number,
  longest: number,
): Pick<FigureLayout, "across" | "slanted"> & Record<"below" | "left" | "right", number> {
  const whole = scaleOf(figure, "x", frameWidth);
  const slanted = (tickWidth(whole) + 4) * whole.ticks.length > frameWidth;
  const across = { ...whole, tickTexts: shortened(whole.tickTexts, slanted ? longest : Infinity) };
  // A slanted label ends at its tick, and a level one is centred on it.
  const [leftward, rightward] = slanted ? [Math.cos((SLANT * Math.PI) / 180), 0] : [0.5, 0.5];
  const overhang = (part: number, inside: (share: number) => number): number =>
    Math.max(
      0,
      ...across.ticks.map((at, i) => part * textWidth(across.tickTexts[i]) - inside(across.share(at)) * frameWidth),
    );
  return {
    across,
    slanted,
    below: 28 + (slanted ? tickWidth(across) * Math.sin((SLANT * Math.PI) / 180) : 0),
    left: overhang(leftward, (share) => share) + EDGE,
    right: overhang(rightward, (share) => 1 - share) + EDGE,
  };
}

export function layoutOf(figure: Figure, width: number, givenHeight?: number): FigureLayout {
  const usualHeight = givenHeight ?? Math.max(Math.round((2 * width) / 3), 280);
  const [title, subtitle, x, y] = [
    wrapped(figure.title ?? "", (width - 2 * EDGE) / TITLE_SCALE, MOST_LINES + lineCount(figure.title ?? "")),
    wrapped(figure.subtitle ?? "", width - 2 * EDGE, MOST_LINES),
    wrapped(figure.x.label ?? "", width - 2 * EDGE, MOST_LINES),
    wrapped(figure.y.label ?? "", usualHeight - 50, 2),
  ];

  // The names of categories on the y axis may take nearly half of the width, and as many lines as their rows can hold.
  const listed = Math.min(figure.y.categories?.length ?? 0, MOST_LISTED);
  const upIn = (pixels: number, mostLines: number): Scale => {
    const scale = scaleOf(figure, "y", pixels);
    return listed ? { ...scale, tickTexts: wrappedNames(scale.tickTexts, 0.45 * width, mostLines) } : scale;
  };
  const linesInRow = givenHeight && listed ? Math.floor((givenHeight - 110) / listed / LINE_HEIGHT) : MOST_LINES;
  const up = upIn(
    givenHeight ? givenHeight - 110 : Math.max(usualHeight - 100, 20 * listed),
    Math.min(Math.max(linesInRow, 1), MOST_LINES),
  );
  const listHeight = listed * (Math.max(0, ...up.tickTexts.map(linesHeight)) + 6);

  const besideTicks = Math.min(tickWidth(up) + 14 + (y ? linesHeight(y) + 8 : 0), 0.6 * width);
  const { across, slanted, below, left, right } = acrossOf(
    figure,
    width - besideTicks - 16,
    Math.min(0.45 * width, 0.5 * usualHeight),
  );
  const [marginLeft, marginRight] = [Math.max(besideTicks, left), Math.max(16, right)].map(Math.round);
  const frameWidth = width - marginLeft - marginRight;
  const legend = legendOf(figure, frameWidth);
  const marginTop = Math.round(12 + legend.height + (title ? 10 + (TITLE_SIZE / FONT_SIZE) * linesHeight(title) : 0));
  const marginBottom = Math.round(below + (x || subtitle ? 6 + linesHeight(x) + linesHeight(subtitle) : 0));
  const height =
    givenHeight ?? Math.max(usualHeight, marginTop + marginBottom + Math.max(listHeight, Math.round(usualHeight / 2)));
  const footWidth = Math.max(textWidth(x), textWidth(subtitle));
  return {
    width,
    height,
    margins: { marginTop, marginRight, marginBottom, marginLeft },
    frame: { width: frameWidth, height: height - marginTop - marginBottom },
    across,
    up,
    slanted,
    captions: { title, subtitle, x, y },
    headingLeft: Math.min(marginLeft, width - EDGE - TITLE_SCALE * textWidth(title)),
    footShift: Math.min(0, marginRight - EDGE + (frameWidth - footWidth) / 2),
    legend,
  };
}
