import { countSteps } from "../../deadline";
import { TildefitError } from "../../errors";

// JavaScript's own matcher backtracks, so a pattern such as (a+)+$ would run for ever, past any timeout. This one follows
// all the ways of matching at once (Thompson, 1968), and leaves only single characters and anchors to JavaScript.
// RE2's port does the same in 48 kB gzipped, which a bundle that only scores or fits a formula cannot afford.

type State =
  | { readonly kind: "character" | "anchor"; readonly test: RegExp; readonly next: State }
  | { readonly kind: "mark"; readonly slot: number; readonly next: State }
  | { readonly kind: "fork"; readonly ways: State[] }
  | { readonly kind: "end" };

/** Builds the states of a part of a pattern, given what follows it. */
type Piece = (next: State) => State;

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
const MOST_PIECES = 2000;
const TOKEN = /\[\^?\]?(?:\[:\w+:\]|\\[^\]]|(?!\[:\w+:\]|\\[^\]])[^\]])*\]|\\.|\(\?.?|(?:[*+?]|\{\d*,?\d*\})\??|./gsu;

const CLASSES = new Map(
  Object.entries({
    "[:alpha:]": "\\p{L}",
    "[:digit:]": "0-9",
    "[:alnum:]": "\\p{L}0-9",
    "[:upper:]": "\\p{Lu}",
    "[:lower:]": "\\p{Ll}",
    "[:space:]": "\\s",
    "[:blank:]": " \\t",
    "[:punct:]": "\\p{P}\\p{S}",
    "\\w": "\\p{L}0-9_",
  }),
);
const ESCAPES = new Map(
  Object.entries({ "\\w": "[\\p{L}0-9_]", "\\W": "[^\\p{L}0-9_]", "\\<": "\\b(?=\\w)", "\\>": "\\b(?<=\\w)" }),
);

const literal = (character: string): string => `\\u{${character.codePointAt(0)!.toString(16)}}`;

/** One character or anchor in JavaScript's syntax. */
function sourceOf(token: string): string {
  if (token[0] === "[") {
    const inside = (part: string): string =>
      CLASSES.get(part) ?? (/^(\\[a-z]|\[:)/i.test(part) ? part : literal(part.at(-1)!));
    return `[${token.slice(1, -1).replace(/\[:\w+:\]|\\.|[\\[\]]/g, inside)}]`;
  }
  return ESCAPES.get(token) ?? (/^([.^$]|\\[a-z\d]?)$/i.test(token) ? token : literal([...token].at(-1)!));
}

function repeated(piece: Piece, quantifier: string): Piece {
  const isLazy = quantifier.length > 1 && quantifier.endsWith("?");
  const counts = { "*": "0,", "+": "1,", "?": "0,1" }[quantifier[0]] ?? quantifier.replace(/[{}?]/g, "");
  const [least, most = least] = counts.split(",");
  const ordered = (more: State, done: State): State[] => (isLazy ? [done, more] : [more, done]);
  return (next) => {
    let state = next;
    if (most === "") {
      state = { kind: "fork", ways: [] };
      state.ways.push(...ordered(piece(state), next));
    }
    for (let count = +least; count < +most; count++) state = { kind: "fork", ways: ordered(piece(state), next) };
    for (let count = 0; count < +least; count++) state = piece(state);
    return state;
  };
}

const marked =
  (piece: Piece, group: number): Piece =>
  (next) => ({ kind: "mark", slot: 2 * group, next: piece({ kind: "mark", slot: 2 * group + 1, next }) });

function build(tokens: string[], flags: string, refuse: (problem: string) => never): State {
  let [groups, built] = [0, 0];
  const counted =
    (piece: Piece): Piece =>
    (next) =>
      ++built > MOST_PIECES ? refuse("repeats too much") : piece(next);
  function single(token: string): Piece {
    if (token === "(" || token === "(?:") {
      const group = token === "(" ? ++groups : undefined;
      const inner = alternatives();
      if (tokens.shift() !== ")") refuse('lacks a ")"');
      return group && group < 10 ? marked(inner, group) : inner;
    }
    if (/^(\(\?|\\\d)/.test(token)) refuse("looks around or refers back, which tildefit does not do");
    if (/^([*+?[]|\{.+)$/.test(token)) refuse(`has a stray "${token}"`);
    const kind = /^([$^]|\\[bB<>])$/.test(token) ? "anchor" : "character";
    try {
      const test = new RegExp(sourceOf(token), flags);
      return (next) => ({ kind, test, next });
    } catch {
      return refuse(`has "${token}", which means nothing here`);
    }
  }
  function alternatives(): Piece {
    const ways: Piece[][] = [[]];
    while (tokens.length > 0 && tokens[0] !== ")") {
      const [token, way] = [tokens.shift()!, ways.at(-1)!];
      if (token === "|") ways.push([]);
      else if (way.length > 0 && /^([*+?]|\{.)/.test(token)) way.push(counted(repeated(way.pop()!, token)));
      else way.push(counted(single(token)));
    }
    return (next) => ({ kind: "fork", ways: ways.map((way) => way.reduceRight((rest, piece) => piece(rest), next)) });
  }
  const whole = marked(alternatives(), 0);
  return tokens.length > 0 ? refuse('has a stray ")"') : whole({ kind: "end" });
}

interface Thread {
  readonly state: State;
  readonly marks: Match;
}

/** The states that read a character or end a match, reached from `threads` without reading, in order of preference. */
function advanced(threads: Thread[], text: string, at: number): Thread[] {
  const [reached, seen, pending] = [[] as Thread[], new Set<State>(), threads.reverse()];
  for (let thread = pending.pop(); thread; thread = pending.pop()) {
    const { state, marks } = thread;
    if (seen.has(state)) continue;
    seen.add(state);
    if (state.kind === "fork") pending.push(...state.ways.map((way) => ({ state: way, marks })).reverse());
    else if (state.kind === "mark") pending.push({ state: state.next, marks: marks.with(state.slot, at) });
    else if (state.kind !== "anchor") reached.push(thread);
    else if (holdsAt(state.test, text, at)) pending.push({ state: state.next, marks });
  }
  return reached;
}

function holdsAt(test: RegExp, text: string, at: number): boolean {
  test.lastIndex = at;
  return test.test(text);
}

/** Compiles one of R's regular expressions. A search takes time in proportion to the text times the pattern. */
export function matcherOf(pattern: string, { fixed, ignoreCase, perl }: PatternOptions): Matcher {
  if (fixed) {
    return (text, from) => {
      countSteps(text.length);
      const start = text.indexOf(pattern, from);
      return start < 0 ? undefined : [start, start + pattern.length];
    };
  }
  const refuse = (problem: string): never => {
    throw new TildefitError("bad-argument", `The pattern "${pattern.slice(0, 60)}" ${problem}.`);
  };
  if (pattern.length > LONGEST_PATTERN) refuse(`is longer than ${LONGEST_PATTERN} characters`);
  const tokens: string[] = pattern.match(TOKEN) ?? [];
  // POSIX takes the longest match from a position. Perl takes the first that it tries, as does a lazy repeat.
  const takesFirst = perl || tokens.some((token) => /^[*+?{].*\?$/.test(token));
  const first = { state: build(tokens, ignoreCase ? "isuy" : "suy", refuse), marks: Array<number>(20).fill(0) };
  return (text, from) => {
    let best: Match | undefined;
    let threads: Thread[] = [];
    for (let at = from; at <= text.length && (!best || threads.length > 0); at += characterWidth(text, at)) {
      const reached = advanced(best ? threads : [...threads, first], text, at);
      countSteps(1 + reached.length);
      threads = [];
      for (const { state, marks } of reached) {
        if (best && marks[0] > best[0]) break;
        if (state.kind === "character" && holdsAt(state.test, text, at)) threads.push({ state: state.next, marks });
        if (state.kind === "end") best = marks;
        if (state.kind === "end" && takesFirst) break;
      }
    }
    return best;
  };
}

/** How many of a string's units the character at a position takes. */
export const characterWidth = (text: string, at: number): number => ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);
