import { MILLISECONDS_PER_DAY } from "../column";

/** What a cell looks like on its own. Its column's other cells settle what it means. */
export type Shape =
  | "integer"
  /** A number that reads the same under either decimal mark, such as `1e6` or `Inf`. */
  | "number"
  /** A whole number past 2^53, which a double cannot tell from its neighbours. */
  | "long"
  | "point"
  | "comma"
  /** `1.234` */
  | "point-or-thousands"
  /** `1,234` */
  | "comma-or-thousands"
  | "boolean"
  | "T"
  | "F"
  | "date"
  | "day-first"
  | "month-first"
  /** `01/02/2024` */
  | "either-first"
  /** `31/01/24` or `31-Jan-24` */
  | "short-year"
  /** A number with something beside it, such as `12 kg` or `$5`. */
  | "measure"
  | "word";

const NUMBER_SHAPES: readonly [Shape, RegExp][] = [
  ["integer", /^[-+]?\d{1,9}$/],
  ["point-or-thousands", /^[-+]?[1-9]\d{0,2}\.\d{3}$/],
  ["point", /^[-+]?(?:\d+\.\d*|\.\d+)(?:e[-+]?\d+)?$/i],
  ["comma-or-thousands", /^[-+]?[1-9]\d{0,2},\d{3}$/],
  ["comma", /^[-+]?\d*,\d+(?:e[-+]?\d+)?$/i],
  ["number", /^[-+]?(?:\d+(?:e[-+]?\d+)?|inf|infinity)$/i],
  ["point", /^[-+]?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?$/],
  ["comma", /^[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?$/],
];

const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})/;
const NAMED_MONTH = /^(?:(\d\d?)[-/ ]?([a-z]{3,9})\.?|([a-z]{3,9})\.?[- ](\d\d?)(?=\D)),?[-/ ]?(\d{4})/i;
/** What stands before a year of two digits. */
const BEFORE_SHORT_YEAR =
  /^(?:\d\d?([-/.])\d\d?\1|\d\d?[-/ ]?[a-z]{3,9}\.?[-/ ]?|[a-z]{3,9}\.?[- ]\d\d?,?[- ])(?=\d\d(?:$|[T ]))/i;
const TIME = /^[T ](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)? ?(?:Z|UTC|([-+])(\d\d):?(\d\d)?)?$/i;
const MONTHS = "january february march april may june july august september october november december".split(" ");
const MEASURE = /^[-+(<>~≤≥]?[$€£¥]? ?-?\d[\d.,]*\s?(?:[%)$€£-]|[\p{L}°][\p{L}/²³]{0,7})?$/u;

export function shapeOf(cell: string): Shape {
  const shape = numberShape(cell) ?? numberShape(plainSpelling(cell));
  if (shape) return shape;
  if (/^(?:true|false)$/i.test(cell)) return "boolean";
  if (cell === "T" || cell === "F") return cell;
  if (!/\d/.test(cell)) return "word";
  const [dayFirst, monthFirst] = [readDate(cell, "dmy"), readDate(cell, "mdy")];
  if (dayFirst === monthFirst) return "date";
  if (!Number.isNaN(dayFirst)) return Number.isNaN(monthFirst) ? "day-first" : "either-first";
  if (!Number.isNaN(monthFirst)) return "month-first";
  const inFull = cell.replace(BEFORE_SHORT_YEAR, "$&20");
  if (inFull !== cell && (readDate(inFull, "dmy") || readDate(inFull, "mdy"))) return "short-year";
  return MEASURE.test(cell) ? "measure" : "word";
}

export function numberShape(cell: string): Shape | undefined {
  if (cell.length > 15 && /^[-+]?\d+$/.test(cell) && !Number.isSafeInteger(+cell)) return "long";
  for (let i = 0; i < NUMBER_SHAPES.length; i++) if (NUMBER_SHAPES[i][1].test(cell)) return NUMBER_SHAPES[i][0];
  return undefined;
}

/** Without a typographic minus, full-width digits, and spaces or apostrophes between thousands. */
function plainSpelling(cell: string): string {
  const plain = cell.replace("−", "-").replace(/[０-９．－]/g, (character) => character.normalize("NFKC"));
  return /^[-+]?\d{1,3}(?:[\s'’]\d{3})+(?:[.,]\d*)?$/.test(plain) ? plain.replace(/[\s'’]/g, "") : plain;
}

/** The value of a cell that has the shape of a number. */
export function readNumber(cell: string, dec: "." | ","): number {
  if (dec === "." && Number.isFinite(+cell)) return +cell;
  const digits = plainSpelling(cell).replaceAll(dec === "." ? "," : ".", "");
  return Number(digits.replace(",", ".").replace(/inf.*/i, "Infinity"));
}

/** The value of any cell, or `NaN` if it is no finite number. */
export function numberIn(cell: string, dec: "." | ","): number {
  const value = /\d/.test(cell) ? readNumber(cell, dec) : NaN;
  return Number.isFinite(value) ? value : NaN;
}

/** Days from 1970, or `NaN`. A time without a zone is taken as UTC, so that every machine agrees. */
export function readDate(cell: string, order: "dmy" | "mdy"): number {
  const date = calendarParts(cell, order);
  if (!date) return NaN;
  const [{ length }, year, month, day] = date;
  const midnight = new Date(0);
  midnight.setUTCFullYear(year, month - 1, day);
  if (midnight.getUTCMonth() !== month - 1) return NaN;
  return midnight.getTime() / MILLISECONDS_PER_DAY + (length === cell.length ? 0 : shareOfDay(cell.slice(length)));
}

function calendarParts(cell: string, order: "dmy" | "mdy"): [string, number, number, number] | undefined {
  let parts = YEAR_FIRST.exec(cell);
  if (parts) return [parts[0], +parts[1], +parts[3], +parts[4]];
  if ((parts = YEAR_LAST.exec(cell))) {
    return order === "dmy" ? [parts[0], +parts[4], +parts[3], +parts[1]] : [parts[0], +parts[4], +parts[1], +parts[3]];
  }
  if (!(parts = NAMED_MONTH.exec(cell))) return undefined;
  const name = (parts[2] ?? parts[3]).toLowerCase();
  return [parts[0], +parts[5], MONTHS.findIndex((month) => month.startsWith(name)) + 1, +(parts[1] ?? parts[4])];
}

function shareOfDay(text: string): number {
  const parts = TIME.exec(text);
  if (!parts) return NaN;
  const [, clock, minutes, seconds = "0", half, sign = "+", zoneHours = "0", zoneMinutes = "0"] = parts;
  if (+clock > 24 || +minutes > 59 || +seconds >= 61) return NaN;
  const hours = half ? (+clock % 12) + (/p/i.test(half) ? 12 : 0) : +clock;
  const zone = (sign === "-" ? -1 : 1) * (60 * +zoneHours + +zoneMinutes);
  return (60 * (60 * hours + +minutes - zone) + +seconds) / 86_400;
}
