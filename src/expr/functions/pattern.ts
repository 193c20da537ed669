import type { RE2JS } from "re2js";
import type { Context } from "../../context";
import { countSteps } from "../../deadline";
import { TildefitError } from "../../errors";
import { loadRe2 } from "../../libraries";
import { checkLimit } from "../../limits";

// JavaScript's own matcher backtracks, so a pattern such as (a+)+$ would run for ever, past any timeout. RE2 takes time
// in proportion to the text times the pattern.

/** Where a match starts and ends, and then each of its groups. */
export type Match = readonly number[];

/** The first match at or after a position. */
export type Matcher = (text: string, from: number) => Match | undefined;

/** The arguments that R's functions of patterns share. */
export interface PatternOptions {
  readonly fixed: boolean;
  readonly ignoreCase: boolean;
  readonly perl: boolean;
}

const LONGEST_PATTERN = 1000;

/** A bracketed class, an escape, a repeat that is lazy or has no lower bound, or any other character. */
const TOKEN = /\[\^?\]?(?:\[:\w+:\]|\\[^\]]|(?!\[:\w+:\]|\\[^\]])[^\]])*\]|\\.|[*+?}]\?|\{,(?=\d+\})|./gsu;

/** R's classes hold the letters of all alphabets, and RE2's only ASCII's. */
const IN_BRACKETS = new Map(
  Object.entries({
    "[:alpha:]": "\\p{L}",
    "[:alnum:]": "\\p{L}0-9",
    "[:upper:]": "\\p{Lu}",
    "[:lower:]": "\\p{Ll}",
    "[:space:]": "\\s\\v\\p{Z}",
    "[:punct:]": "\\p{P}\\p{S}",
    "\\w": "\\p{L}0-9_",
    "\\s": "\\s\\v\\p{Z}",
    "\\": "\\\\",
  }),
);
const OUTSIDE = new Map(
  Object.entries({
    "\\w": "[\\p{L}0-9_]",
    "\\W": "[^\\p{L}0-9_]",
    "\\s": "[\\s\\v\\p{Z}]",
    "\\S": "[^\\s\\v\\p{Z}]",
    "\\<": "\\b(?<!\\w)",
    "\\>": "\\b(?<=\\w)",
    "{,": "{0,",
  }),
);

/** R lets a backslash stand before a character such as €, and RE2 only before ASCII's. */
const unescaped = (token: string): string => token.replace(/^\\(?=\P{ASCII})/u, "");

function translated(token: string): string {
  if (!/^\[./s.test(token)) return OUTSIDE.get(token) ?? unescaped(token);
  return `[${token.slice(1, -1).replace(/\[:\w+:\]|\\.?/gsu, (part) => IN_BRACKETS.get(part) ?? unescaped(part))}]`;
}

function compiled(pattern: string, { ignoreCase, perl }: PatternOptions): RE2JS {
  const { RE2JS, RE2JSSyntaxException } = loadRe2();
  const refuse = (problem: string): TildefitError =>
    new TildefitError("bad-argument", `The pattern "${pattern.slice(0, 60)}" ${problem}.`);
  if (pattern.length > LONGEST_PATTERN) throw refuse(`is longer than ${LONGEST_PATTERN} characters`);
  const tokens: string[] = pattern.match(TOKEN) ?? [];
  // POSIX takes the longest match from a position. Perl takes the first that it tries, as does a lazy repeat.
  const takesFirst = perl || tokens.some((token) => /^[*+?}]\?$/.test(token));
  const flags = (takesFirst ? 0 : RE2JS.LONGEST_MATCH) | (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  try {
    return RE2JS.compile(tokens.map(translated).join(""), flags | RE2JS.DOTALL | RE2JS.LOOKBEHINDS);
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    const isBacktracking = /\(\?[=!]|\\[1-9]/.test(pattern);
    throw refuse(
      isBacktracking
        ? "looks ahead or refers back, which tildefit does not do"
        : `is refused: ${error.getDescription()}`,
    );
  }
}

/** Compiles one of R's regular expressions. */
export function matcherOf(pattern: string, options: PatternOptions, { limits }: Context): Matcher {
  if (options.fixed) {
    return (text, from) => {
      countSteps(text.length);
      const start = text.indexOf(pattern, from);
      return start < 0 ? undefined : [start, start + pattern.length];
    };
  }
  const expression = compiled(pattern, options);
  return (text, from) => {
    // One search cannot be interrupted.
    const steps = (text.length + 1) * expression.programSize();
    checkLimit(limits, "vectorLength", steps, "steps in matching one text");
    countSteps(steps);
    const matcher = expression.matcher(text);
    if (!matcher.find(from)) return undefined;
    const match: number[] = [];
    for (let group = 0; group <= matcher.groupCount(); group++) match.push(matcher.start(group), matcher.end(group));
    return match;
  };
}

/** How many of a string's units the character at a position takes. */
export const characterWidth = (text: string, at: number): number => ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);
