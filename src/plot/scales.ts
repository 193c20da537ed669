import * as Plot from "@observablehq/plot";
import { formatNumbers } from "../report/numbers";
import { extentOf } from "../report/plots/extent";
import type { Figure } from "../report/plots/figure";
import { roundBreaks } from "../report/plots/histogram";
import { textWidth } from "./text";

/** One axis, laid out. */
export interface Scale {
  readonly domain: readonly number[];
  /** From a value to where it lies along the axis, in the axis's own units, and back. */
  place(value: number): number;
  invert(position: number): number;
  /** How far along the axis a value lies, from 0 to 1. */
  share(value: number): number;
  readonly options: Plot.ScaleOptions;
  readonly ticks: readonly number[];
  /** The names of categories are whole here. The layout fits them to their room. */
  readonly tickTexts: readonly string[];
}

/** As in R, an axis reaches this share beyond the data at each end. */
const PADDING = 0.04;
/** The least distance between the names of categories, in pixels. */
const CATEGORY_PITCH = 18;
const DAY = 86_400_000;
const identity = (value: number): number => value;

/** Numbers with common decimals, and with an exponent only if they would otherwise be long. */
function numberTexts(values: readonly number[]): string[] {
  const plain = formatNumbers(values, 13, { scientific: false });
  return (plain[0]?.length > 8 ? formatNumbers(values, 13) : plain).map((text) => text.trim());
}

function logTicks(least: number, greatest: number, count: number): number[] {
  const decades = Math.log10(greatest / least);
  if (decades < 1) return roundBreaks(least, greatest, count);
  if (decades > 3)
    return roundBreaks(Math.log10(least), Math.log10(greatest), Math.min(count, decades)).map((power) => 10 ** power);
  const lowest = 10 ** Math.floor(Math.log10(least));
  return [1, 10, 100, 1000].flatMap((power) => [1, 2, 5].map((digit) => digit * power * lowest));
}

/** The range and ticks of one side of a figure, whose frame is about `pixels` long on that side. */
export function scaleOf(figure: Figure, side: "x" | "y", pixels: number): Scale {
  const { log, dates, categories, hidden } = figure[side];
  const [place, invert] = log ? [Math.log10, (power: number): number => 10 ** power] : [identity, identity];
  const [from, to] = extentOf(figure, side).map(place);
  // A range of rounding errors alone is one value.
  const flat = Math.abs(to - from) <= 1e-12 * Math.abs(from);
  const padding = categories ? 0 : flat ? Math.abs(from) / 2 || 1 : PADDING * (to - from);
  const needsHeadroom = side === "y" && figure.layers.some((layer) => layer.kind === "labels" && layer.side);
  const domain = [invert(from - padding), invert(to + (needsHeadroom ? 2.2 : 1) * padding)];
  const [least, greatest] = domain.toSorted((a, b) => a - b);
  const share = (value: number): number => (place(value) - place(domain[0])) / (place(domain[1]) - place(domain[0]));
  const scale = {
    domain,
    place,
    invert,
    share,
    options: { type: log ? "log" : "linear", domain, axis: null },
  } as const;

  if (hidden) return { ...scale, ticks: [], tickTexts: [] };
  if (categories) {
    const every = Math.ceil(categories.length / Math.max(pixels / CATEGORY_PITCH, 1));
    const ticks = categories
      .map((_, i) => i + 1)
      .filter((at) => (at - 1) % every === 0 && at >= least && at <= greatest);
    return { ...scale, ticks, tickTexts: ticks.map((position) => categories[position - 1]) };
  }
  const count = Math.max(pixels / (side === "x" ? (dates ? 130 : 80) : 55), 3);
  const candidates = log ? logTicks(least, greatest, count) : roundBreaks(least, greatest, count);
  const ticks = candidates.filter((tick) => tick >= least && tick <= greatest && (!dates || Number.isInteger(tick)));
  if (dates) return { ...scale, ticks, tickTexts: ticks.map((day) => Plot.formatIsoDate(new Date(day * DAY))) };
  const texts = log ? ticks.flatMap((tick) => numberTexts([tick])) : numberTexts(ticks);
  return { ...scale, ticks, tickTexts: texts };
}

/** The room that the widest of a scale's tick labels takes. */
export function tickWidth({ tickTexts }: Pick<Scale, "tickTexts">): number {
  return Math.max(0, ...tickTexts.map(textWidth));
}
