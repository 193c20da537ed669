import { TildefitError, type Position } from "../errors";
import type { Expr } from "./expr";

const constants = new Map<string, Expr>([
  ["TRUE", { kind: "logical", value: true }],
  ["FALSE", { kind: "logical", value: false }],
  ["NULL", { kind: "null" }],
  ["Inf", { kind: "number", value: Infinity }],
  ["NaN", { kind: "number", value: NaN }],
  ...["NA", "NA_integer_", "NA_real_", "NA_character_"].map((word): [string, Expr] => [
    word,
    { kind: "logical", value: null },
  ]),
]);
const loopWords = new Set(["for", "while", "repeat", "break", "next", "in"]);
const keywords = new Set([...constants.keys(), ...loopWords, "if", "else", "function"]);
const NAME = /^(?:\p{L}|\.(?!\d))[\p{L}\p{M}\p{Nd}._]*$/u;
const NOT_ASCII = /[\u0080-\uffff]/;

/** Whether a name can be written without backticks. */
export function isSyntacticName(text: string): boolean {
  return NAME.test(text) && !keywords.has(text);
}

/** A bare word: a constant such as `TRUE`, or a name. */
export function readWord(word: string, at: Position): Expr {
  if (keywords.has(word)) {
    const constant = constants.get(word);
    if (constant) return { ...constant, at };
    throw loopWords.has(word)
      ? new TildefitError("unsupported", `tildefit's language has no loops, so it cannot run "${word}".`, { at })
      : noFunctionDefinitions(at);
  }
  if (!NOT_ASCII.test(word)) return { kind: "name", name: word, at };
  const stray = /[^\p{L}\p{M}\p{Nd}._]|^[\p{M}\p{Nd}]/u.exec(word);
  if (stray) throw unexpectedCharacter({ source: at.source, offset: at.offset + stray.index });
  return { kind: "name", name: word.normalize("NFC"), at };
}

export function readNumber(text: string, at: Position): Expr {
  if (!text.endsWith("L")) return { kind: "number", value: Number(text), at };
  const value = Number(text.slice(0, -1));
  return (value | 0) === value ? { kind: "number", value, integer: true, at } : { kind: "number", value, at };
}

/** The characters that have an escape of one letter. */
export const letterEscapes: ReadonlyMap<string, string> = new Map(
  Object.entries({ n: "\n", t: "\t", r: "\r", a: "\x07", b: "\b", f: "\f", v: "\v" }),
);
const ESCAPE = /\\(?:([0-7]{1,3})|(x\p{AHex}{1,2}|u\p{AHex}{1,4}|U\p{AHex}{1,8}|[uU]\{\p{AHex}{1,8}\})|([^]))/gu;

/** What stands between the quotes of a string or a backticked name. */
export function readQuoted(quoted: string, at: Position): string {
  const unescape = (escape: string, octal?: string, hex?: string, letter?: string, index = 0): string => {
    const code = octal ? parseInt(octal, 8) : hex ? parseInt(hex.replace(/^.\{?/, ""), 16) : 0;
    if (code > 0 && code <= 0x10ffff) return String.fromCodePoint(code);
    const character = letter && (letterEscapes.get(letter) ?? ("\\\"'` \n".includes(letter) ? letter : undefined));
    if (character) return character;
    throw new TildefitError("syntax", `"${escape}" is not an escape. For a backslash, write two.`, {
      at: { source: at.source, offset: at.offset + 1 + index },
    });
  };
  const inner = quoted.slice(1, -1);
  const text = inner.includes("\\") ? inner.replace(ESCAPE, unescape) : inner;
  return NOT_ASCII.test(text) ? text.normalize("NFC") : text;
}

function noFunctionDefinitions(at: Position): TildefitError {
  const message = `tildefit's language has no function definitions. A host can pass its own in the "functions" option.`;
  return new TildefitError("unsupported", message, { at });
}

/** The error for a character that starts no token. */
export function unexpectedCharacter(at: Position): TildefitError {
  const [character] = at.source.slice(at.offset, at.offset + 2);
  if (at.source.startsWith("\\(", at.offset)) return noFunctionDefinitions(at);
  if ("\"'`“‘".includes(character)) return new TildefitError("syntax", `This ${character} is never closed.`, { at });
  const hint = "−–—".includes(character) ? ' For a minus sign, write "-".' : "";
  return new TildefitError("syntax", `Unexpected character "${character}".${hint}`, { at });
}
