import { TildefitError } from "../errors";
import { checkLimit, defaultLimits, type Limits } from "../limits";
import type { Expr } from "./expr";
import { createGrammar, type Grammar } from "./grammar";

let grammar: Grammar | undefined;

/** Programs fit the same few short texts over and over, and the same tree brings back what was compiled from it. */
const recent = new Map<string, readonly Expr[]>();
const [MOST_RECENT, LONGEST_RECENT] = [64, 4000];

/** The statements of a script. */
export function parseScript(text: string, limits: Limits = defaultLimits): readonly Expr[] {
  if (limits !== defaultLimits || !(text?.length <= LONGEST_RECENT)) return parseAfresh(text, limits);
  let statements = recent.get(text);
  if (!statements) {
    if (recent.size === MOST_RECENT) recent.clear();
    recent.set(text, (statements = parseAfresh(text, limits)));
  }
  return statements;
}

/** The first call builds the grammar, which takes a few milliseconds. */
function parseAfresh(text: string, limits: Limits): Expr[] {
  if (typeof text !== "string") throw new TildefitError("bad-argument", "A script or formula must be a string.");
  checkLimit(limits, "scriptLength", text.length, "characters in the script");
  try {
    return (grammar ??= createGrammar()).read(text, limits);
  } catch (error) {
    throw error instanceof TildefitError && error.code === "syntax" ? withBacktickHint(error) : error;
  }
}

/** Words with spaces or apostrophes between them, and perhaps a unit in brackets, as a column's name often is. */
const PHRASE = /[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}._ '’%°]*[\p{L}\p{M}\p{N}%])?(?: \([^()~+,]*\))?/gu;
const HINT_REACH = 200;

/** A formula that cannot be read in the middle of such a phrase probably names a column without backticks. */
function withBacktickHint(error: TildefitError): TildefitError {
  if (!error.at) return error;
  const { source, offset } = error.at;
  const start = Math.max(offset - HINT_REACH, source.lastIndexOf("\n", offset - 1) + 1);
  const [line] = source.slice(start, offset + HINT_REACH).split("\n");
  const phrase = [...line.matchAll(PHRASE)].find(
    ({ 0: words, index }) => start + index < offset && offset < start + index + words.length,
  );
  if (!phrase || !line.includes("~")) return error;
  return error.saying(`${error.reason} If this is one column's name, write it in backticks: \`${phrase[0]}\`.`);
}

/** The statements of a script, each with its text and the comments before and beside it. */
export function parseStatements(text: string, limits: Limits = defaultLimits): { expr: Expr; code: string }[] {
  let start = 0;
  return parseAfresh(text, limits).map((expr, index, all) => {
    const end = index === all.length - 1 ? text.length : (grammar as Grammar).ends[index].startOffset;
    const code = text.slice(start, end).trim();
    start = end + 1;
    return { expr, code };
  });
}

/** One expression, such as a formula or a log-density. */
export function parseExpression(text: string, limits: Limits = defaultLimits): Expr {
  const [expression, second] = parseScript(text, limits);
  if (!expression) throw new TildefitError("syntax", "Expected an expression, but the text is empty.");
  if (!second) return expression;
  const message = "Expected one expression, but here is a second. To continue a line, end it with an operator.";
  throw new TildefitError("syntax", message, { at: second.at });
}

/** Whether more text could complete this one, so that a prompt should ask for another line. */
export function isUnfinished(text: string): boolean {
  try {
    parseScript(text);
    return false;
  } catch (error) {
    return error instanceof TildefitError && /is never closed|end of input/.test(error.reason);
  }
}
