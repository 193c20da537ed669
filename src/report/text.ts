import { eastAsianWidth } from "get-east-asian-width";
import { countSteps } from "../deadline";
import { printable } from "../errors";

/** The width of R's console. */
export const LINE_WIDTH = 80;

/** R's `max.print`: the most entries that one value shows. */
export const MOST_ENTRIES = 99_999;

/** The line that stands for what is past `MOST_ENTRIES`. */
export const omitted = (count: number, what: string): string =>
  ` [ reached 'max' / getOption("max.print") -- omitted ${count} ${what} ]`;

/** The columns that `text` takes in a terminal. */
export function widthOf(text: string): number {
  countSteps(text.length + 1);
  if (/^[ -~]*$/.test(text)) return text.length;
  let width = 0;
  for (const character of text.replace(/[\p{Mn}\p{Me}\p{Cf}]/gu, "")) {
    width += eastAsianWidth(character.codePointAt(0)!);
  }
  return width;
}

export const widest = (texts: readonly string[]): number =>
  texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);

export const spaces = (count: number): string => " ".repeat(Math.max(0, count));
export const alignRight = (text: string, width: number): string => spaces(width - widthOf(text)) + text;
export const alignLeft = (text: string, width: number): string => text + spaces(width - widthOf(text));

/** Pads texts to the width of the widest. */
export function padded(texts: readonly string[], align = alignRight): string[] {
  const width = widest(texts);
  return texts.map((text) => align(text, width));
}

/** Users' text on one line, with nothing in it that a terminal would act on. */
export function escaped(text: string): string {
  countSteps(text.length + 1);
  return printable(text.replaceAll("\\", "\\\\").replaceAll("\n", "\\n").replaceAll("\t", "\\t"));
}

export const quoted = (text: string): string => `"${escaped(text).replaceAll('"', '\\"')}"`;

/** `1 level`, `2 levels`. */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Breaks prose into lines narrower than `width`; those after the first start with `indent`. */
export function wrapped(text: string, width = LINE_WIDTH, indent = ""): string {
  const [first, ...words] = text.split(" ");
  const lines = [first];
  for (const word of words) {
    if (widthOf(`${lines.at(-1)} ${word}`) < width) lines[lines.length - 1] += ` ${word}`;
    else lines.push(indent + word);
  }
  return lines.join("\n");
}
