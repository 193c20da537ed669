import { isPauseDue, pause, SLICE_ROWS, type Task } from "../task";
import type { NumberColumn, Zone } from "./column";
import { readDate } from "./csv/shapes";
import { offsetIn } from "./zone";

const ISO_DATE = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[-+]\d\d(?::?\d\d)?)?)?$/;

/** Text as dates, if all of it is written as JSON writes them. An empty text is missing. */
export function* isoDates(texts: readonly (string | null)[]): Task<NumberColumn | undefined> {
  const first = texts.find(Boolean);
  if (!first || !ISO_DATE.test(first)) return undefined;
  const values = new Float64Array(texts.length).fill(NaN);
  const offsets = new Array<string>(texts.length);
  for (let row = 0; row < texts.length; row++) {
    if (row % SLICE_ROWS === 0 && isPauseDue()) yield pause();
    const text = texts[row];
    if (!text) continue;
    const parts = ISO_DATE.exec(text);
    if (!parts || Number.isNaN((values[row] = readDate(text, "dmy")))) return undefined;
    offsets[row] = parts[1] ?? "Z";
  }
  const zone = zoneOf(values, offsets);
  return { kind: "number", values, type: "date", ...(zone && { zone }) };
}

/** `offsets` has a hole for each missing time. */
function zoneOf(times: Float64Array, offsets: readonly string[]): Zone | undefined {
  const first = offsets.find(Boolean);
  if (offsets.every((offset) => offset === first)) return first === "Z" ? undefined : first;
  const zone = new Map<number, number>();
  offsets.forEach((text, row) => {
    const offset = offsetIn(text);
    zone.set(times[row], (zone.get(times[row]) ?? offset) === offset ? offset : NaN);
  });
  return zone;
}
