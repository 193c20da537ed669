import { takeRows } from "../data/frame";
import { asNumbers, flatten } from "../expr/functions/coerce";
import type { EffectTable } from "../inference/effects/table";
import { formatCells, type VectorColumn } from "./cells";
import { printGrid } from "./layout";
import { formatNumber, formatPValues } from "./numbers";
import { escaped } from "./text";

/** A longer table shows only its first and last rows. */
const [MOST_ROWS, END_ROWS] = [30, 5];

/** The columns of a table of effects that tell its rows apart, and its tests. */
export function printEffects({ frame, keys, level, type }: EffectTable, digits = 3): string {
  const { rowCount, names } = frame;
  const ends = Array.from({ length: 2 * END_ROWS }, (_, i) => (i < END_ROWS ? i : rowCount - 2 * END_ROWS + i));
  const shown = rowCount > MOST_ROWS ? takeRows(frame, ends) : frame;
  const columnOf = (name: string): VectorColumn => flatten(shown.columnAt(names.indexOf(name)));
  const hasDf = names.includes("df") && Number.isFinite(asNumbers(columnOf("df"))[0]);
  const statistic = !names.includes("estimate") ? (names.includes("df1") ? "F" : "Chisq") : hasDf ? "t" : "z";
  const headings = new Map([
    ...keys.map((key) => [key, key] as const),
    ["estimate", "Estimate"],
    ["std.error", "Std. Error"],
    ["statistic", statistic],
    ["p.value", `Pr(>${statistic.length === 1 && statistic !== "F" ? `|${statistic}|` : statistic})`],
    ["conf.low", `${formatNumber(50 * (1 - level))} %`],
    ["conf.high", `${formatNumber(50 * (1 + level))} %`],
  ]);
  const present = [...headings].filter(([name]) => names.includes(name));
  const cells = present.map(([name]) =>
    name === "p.value"
      ? formatPValues(asNumbers(columnOf(name)), digits, 0.001)
      : formatCells(columnOf(name), { digits: keys.includes(name) ? Math.max(digits, 4) : digits }),
  );
  const rows = Array.from({ length: shown.rowCount }, (_, i) => (shown === frame ? "" : String(ends[i] + 1)));
  const table = printGrid({ rows, columns: present.map(([, heading]) => escaped(heading)), cells });
  const notes = [
    shown === frame ? "" : `${rowCount - ends.length} of ${rowCount} rows are not shown.`,
    type && `Type: ${type}`,
  ];
  return [table, ...notes.filter(Boolean)].join("\n");
}
