import { printable } from "../errors";

/** The size of ordinary text in a figure, in pixels. */
export const FONT_SIZE = 12;

/** The user's text without the characters that XML forbids, cut to `most` characters. */
export function displayText(text: string, most = Infinity): string {
  const characters = [...printable(text).replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : characters.join("");
}

/** A generous guess at the width of a text, since outside a browser there is no font to measure. */
export function textWidth(text: string): number {
  return 0.58 * FONT_SIZE * text.length;
}
