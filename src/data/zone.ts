import { TildefitError } from "../errors";
import { MILLISECONDS_PER_DAY, type NumberColumn, type Zone } from "./column";

const OFFSET = /([-+])(\d\d):?(\d\d)?(?::(\d\d))?$/;

/** The milliseconds by which a text such as `+09:00` or `GMT-04:00` is ahead of UTC. */
export function offsetIn(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(text) ?? [];
  return (sign === "-" ? -1000 : 1000) * (3600 * +hours + 60 * +minutes + +seconds);
}

/** A zone's offset at a time in days from 1970. */
function offsetsOf(zone: Zone): (days: number) => number {
  if (typeof zone !== "string") return (days) => zone.get(days) ?? NaN;
  if (/^[-+]/.test(zone)) {
    const offset = offsetIn(zone);
    return () => offset;
  }
  const format = formatIn(zone);
  const exact = (days: number): number => offsetIn(format.format(Math.round(days * MILLISECONDS_PER_DAY)));
  const known = new Map<number, number>();
  const atMidnight = (day: number): number => known.get(day) ?? known.set(day, exact(day)).get(day)!;
  // Intl takes microseconds, so it is asked about a row only on a day when the clocks change.
  return (days) => {
    const day = Math.floor(days);
    return atMidnight(day) === atMidnight(day + 1) ? atMidnight(day) : exact(days);
  };
}

function formatIn(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  } catch (cause) {
    throw new TildefitError("bad-data", `A column of times has the unknown time zone "${timeZone}".`, { cause });
  }
}

/** The last day that a `Date` can hold. */
const LAST_DAY = 1e8;

/** Times as the clocks of their own zone show them, in days from 1970. */
export function wallClock({ values, zone }: NumberColumn): Float64Array {
  if (!zone) return values;
  const offsetAt = offsetsOf(zone);
  return values.map((days) => {
    if (!(Math.abs(days) < LAST_DAY)) return days;
    const offset = offsetAt(days);
    if (!Number.isNaN(offset)) return (Math.round(days * MILLISECONDS_PER_DAY) + offset) / MILLISECONDS_PER_DAY;
    const time = new Date(days * MILLISECONDS_PER_DAY).toJSON();
    const message = `The time ${time} has no known calendar day, since its column has several offsets from UTC or an unstated one. Make a column of the local dates.`;
    throw new TildefitError("bad-data", message);
  });
}
