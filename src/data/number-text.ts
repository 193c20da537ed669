import { countSteps } from "../deadline";
import type { Cell } from "./column";

/** R's `as.character` of a number: up to 15 significant digits, in fixed notation unless scientific is shorter. */
export function numberText(x: number): string {
  countSteps();
  if (Number.isSafeInteger(x) && (x % 1e5 !== 0 || x === 0)) return String(x);
  if (!Number.isFinite(x)) return Number.isNaN(x) ? "NA" : x > 0 ? "Inf" : "-Inf";
  const [padded, power] = x.toExponential(14).split("e");
  const mantissa = padded.replace(/\.?0+$/, "");
  const exponent = Number(power);
  const scientific = `${mantissa}e${power[0]}${power.slice(1).padStart(2, "0")}`;
  if (Math.abs(exponent) > 20) return scientific;
  const digits = mantissa.replace(/\D/g, "").length;
  const fixed = x.toFixed(Math.max(0, digits - 1 - exponent));
  return fixed.length <= scientific.length ? fixed : scientific;
}

/** A cell as R writes it. */
export function cellText(cell: NonNullable<Cell>): string {
  countSteps();
  if (typeof cell === "number") return numberText(cell);
  if (typeof cell === "boolean") return cell ? "TRUE" : "FALSE";
  return typeof cell === "string" ? cell : (cell.toJSON()?.replace("T00:00:00.000Z", "") ?? "NA");
}
