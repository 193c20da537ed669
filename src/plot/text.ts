import { printable } from "../errors";
import { widthOf } from "../report/text";

/** The size of ordinary text in a figure, and the height of a line of it, in pixels. */
export const [FONT_SIZE, LINE_HEIGHT] = [12, 14];

/** A generous guess, since outside a browser there is no font to measure. */
const LETTER_WIDTH = 0.6 * FONT_SIZE;

/** The user's text without the characters that XML forbids. */
export function displayText(text: string): string {
  return printable(text).replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd");
}

export const lineCount = (text: string): number => (text ? text.split("\n").length : 0);

/** The width of a text's longest line, in pixels. */
export function textWidth(text: string): number {
  return LETTER_WIDTH * text.split("\n").reduce((most, line) => Math.max(most, widthOf(line)), 0);
}

/** As many of the first characters as fit. */
function fitting(characters: readonly string[], pixels: number): string[] {
  let room = pixels;
  const count = characters.findIndex((character) => (room -= textWidth(character)) < 0);
  return characters.slice(0, count < 0 ? undefined : count);
}

/** The shares of the room that a shortened name's start may take. The end gets most, since a term's level is there. */
const START_SHARES = [1 / 3, 0, 2 / 3, 1];

/** Names cut to a width, at the place that leaves most of them different. */
export function shortened(names: readonly string[], pixels: number): string[] {
  const texts = names.map((name) => displayText(name).replaceAll("\n", " "));
  const room = pixels - LETTER_WIDTH;
  const withoutMiddle = (share: number) => (characters: string[]) => [
    ...fitting(characters, share * room),
    "…",
    ...fitting(characters.toReversed(), (1 - share) * room).reverse(),
  ];
  const middleFrom = (start: number) => (characters: string[]) => [
    "…",
    ...fitting(characters.slice(start), room - LETTER_WIDTH),
    "…",
  ];
  const cuts = [...START_SHARES.map(withoutMiddle), ...Array.from({ length: 20 }, (_, i) => middleFrom(5 * (i + 1)))];
  let best: string[] = [];
  for (const cut of cuts) {
    const attempt = texts.map((text) => (textWidth(text) <= pixels ? text : cut([...text]).join("")));
    if (new Set(attempt).size > new Set(best).size) best = attempt;
    if (new Set(best).size === new Set(texts).size) break;
  }
  return best;
}

/** A text in lines of a width, broken after a space or a mark where one is near. What `mostLines` cannot hold is cut. */
export function wrapped(text: string, pixels: number, mostLines: number): string {
  const lines: string[] = [];
  for (let rest of displayText(text).split("\n")) {
    while (textWidth(rest) > pixels && lines.length <= mostLines) {
      const full = fitting([...rest], pixels).join("");
      const [tidy = ""] = full.match(/.*[\s:_,)/-]/) ?? [];
      const line = tidy.length > full.length / 2 ? tidy : full;
      lines.push(line.trimEnd());
      rest = rest.slice(line.length).trimStart();
    }
    lines.push(rest);
  }
  return lines.length > mostLines ? `${lines.slice(0, mostLines).join("\n").slice(0, -1)}…` : lines.join("\n");
}

/** Names on at most `mostLines` lines each. They are shortened first if any would lose its end. */
export function wrappedNames(names: readonly string[], pixels: number, mostLines: number): string[] {
  for (let lines = mostLines; ; lines -= 0.25) {
    const texts = shortened(names, lines * pixels).map((name) => wrapped(name, pixels, Infinity));
    if (texts.every((text) => lineCount(text) <= mostLines)) return texts;
  }
}
