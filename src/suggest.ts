import { distance } from "fastest-levenshtein";
import { TildefitError } from "./errors";

/** ` Did you mean "load"?` for the candidate nearest to a misspelt name, or nothing if none is near. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  let nearest: string | undefined;
  let least = Math.max(2, name.length / 3) + 0.5;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) > least) continue;
    const edits = distance(name.toLowerCase(), candidate.toLowerCase());
    if (edits < least && edits < name.length) [nearest, least] = [candidate, edits];
  }
  return nearest === undefined ? "" : ` Did you mean "${nearest}"?`;
}

/** Refuses an option that `owner` does not have, since a misspelt one would otherwise change a result silently. */
export function checkOptions(owner: string, options: unknown, known: readonly string[]): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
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
