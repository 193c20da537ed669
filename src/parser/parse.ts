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
  return (grammar ??= createGrammar()).read(text, limits);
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
