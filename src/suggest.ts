import { distance } from "fastest-levenshtein";
import { countSteps } from "./deadline";
import { TildefitError } from "./errors";

const SLIP = 0.5;

/** Levenshtein's distance, in which the first difference counts half if it is a swap of neighbours or a doubled letter. */
function editsBetween(typed: string, meant: string): number {
  let at = 0;
  while (at < typed.length && typed[at] === meant[at]) at++;
  const isSwap = at + 1 < typed.length && typed[at] === meant[at + 1] && typed[at + 1] === meant[at];
  const swapped = isSwap ? distance(typed.slice(at + 2), meant.slice(at + 2)) : Infinity;
  const doubled = at > 0 && typed[at] === typed[at - 1] ? distance(typed.slice(at + 1), meant.slice(at)) : Infinity;
  return Math.min(distance(typed, meant), SLIP + swapped, SLIP + doubled);
}

/** Nobody types a longer name, and the distance takes time in the square of the length. */
const LONGEST_NAME = 200;

/** ` Did you mean "load"?` for the nearest candidate that is within about one edit in three letters, or else nothing. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  let nearest: string | undefined;
  let least = Infinity;
  for (const candidate of name.length > LONGEST_NAME ? [] : candidates) {
    countSteps();
    const allowed = Math.max(
      name.length === 2 && candidate.length === 2 ? 1 : SLIP,
      Math.floor(Math.min(name.length, candidate.length) / 3),
    );
    if (Math.abs(candidate.length - name.length) > Math.ceil(allowed)) continue;
    const edits = editsBetween(name.toLowerCase(), candidate.toLowerCase());
    if (edits <= allowed && edits < least) [nearest, least] = [candidate, edits];
  }
  return nearest === undefined ? "" : ` Did you mean "${nearest}"?`;
}

export const isOptions = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Refuses an option that `owner` does not have, since a misspelt one would otherwise change a result silently. */
export function checkOptions(owner: string, options: unknown, known: readonly string[]): void {
  if (!isOptions(options)) {
    throw new TildefitError("bad-argument", `${owner}() takes its options as an object.`);
  }
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new TildefitError("unknown-argument", `${owner}() has no option "${unknown}".${didYouMean(unknown, known)}`);
  }
}

/** `value` if it is one of `choices`. */
export function checkChoice<T extends string>(argument: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  const list = choices.map((choice) => `"${choice}"`).join(", ");
  const hint = didYouMean(String(value), choices);
  throw new TildefitError("bad-argument", `${argument} must be one of ${list}, not "${String(value)}".${hint}`);
}
