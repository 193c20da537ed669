import { roundTo } from "../expr/functions/rounding";
import type { Fit } from "../fitted/fit";
import type { MeanEstimate, MeansSummary } from "../inference/means/summary";
import type { TukeyRequest, TukeyRow } from "../inference/means/tukey";
import { fixed } from "../numeric/decimals";
import { deparseName } from "../parser/deparse";
import type { LabelledMatrix } from "../results";
import { formatCells } from "./cells";
import { printGrid } from "./layout";
import { columnsOf } from "./matrices";
import { callOf } from "./model-summary";
import { DIGITS, formatNumber, formatNumbers, zapSmall } from "./numbers";
import { alignLeft, alignRight, escaped, padded } from "./text";

/** The numbers of means or contrasts, under emmeans's names. */
export function meansColumns({ heading, rows }: MeansSummary): [name: string, values: number[]][] {
  const isAsymptotic = rows.some(({ df }) => df === Infinity) && !rows.some(({ df }) => df < Infinity);
  const headings: Record<keyof MeanEstimate, string> = {
    estimate: heading,
    stdError: "SE",
    df: "df",
    confLow: isAsymptotic ? "asymp.LCL" : "lower.CL",
    confHigh: isAsymptotic ? "asymp.UCL" : "upper.CL",
    null: "null",
    statistic: isAsymptotic ? "z.ratio" : "t.ratio",
    pValue: "p.value",
  };
  const keys = (Object.keys(headings) as (keyof MeanEstimate)[]).filter((key) => key in rows[0]);
  return keys
    .filter((key) => key !== "null" || rows[0].null !== 0)
    .map((key) => [headings[key], rows.map((row) => row[key] ?? NaN)]);
}

function numberCells(heading: string, values: readonly number[], digits: number): string[] {
  if (heading === "p.value") return values.map((p) => (p < 1e-4 ? "<0.0001" : fixed(p, 4)));
  if (/^[tz]\.ratio$/.test(heading)) return values.map((statistic) => fixed(statistic, 3));
  return formatNumbers(zapSmall(values, 12), digits);
}

/** A table for each group of `by`, and then the notes. */
export function printMeans(summary: MeansSummary, digits = 4): string {
  const { labels, by, groups, rows, notes } = summary;
  const texts = new Map([...labels].map(([column, values]) => [column, formatCells(values)]));
  const figures = meansColumns(summary).map(([heading, values]) => [heading, ...numberCells(heading, values, digits)]);
  rows.forEach(({ estimate }, row) => Number.isNaN(estimate) && (figures[0][row + 1] = "nonEst"));
  const [header, ...lines] = [
    ...[...texts]
      .filter(([column]) => !by.includes(column))
      .map(([column, cells]) =>
        padded([escaped(column), ...cells], labels.get(column)?.kind === "number" ? alignRight : alignLeft),
      ),
    ...figures.map((cells) => padded(cells)),
  ].reduce((left, cells) => cells.map((cell, row) => `${left[row] ?? ""} ${cell}`), []);
  const tables = groups.map((group) => {
    const levels = by.map((column) => `${escaped(column)} = ${texts.get(column)![group[0]].trim()}`);
    return [...(by.length > 0 ? [`${levels.join(", ")}:`] : []), header, ...group.map((row) => lines[row])].join("\n");
  });
  return [...tables, ...(notes.length > 0 ? [notes.map(escaped).join("\n")] : [])].join("\n\n");
}

/** R's table of differences for each term. */
export function tukeyTables(rows: readonly TukeyRow[]): Map<string, LabelledMatrix> {
  const terms = new Set(rows.map(({ term }) => term));
  return new Map(
    [...terms].map((term) => {
      const own = rows.filter((row) => row.term === term);
      const values = own.map(({ estimate, confLow, confHigh, pValue }) => [estimate, confLow, confHigh, pValue]);
      return [term, { rows: own.map(({ contrast }) => contrast), columns: ["diff", "lwr", "upr", "p adj"], values }];
    }),
  );
}

/** R's `print` of `TukeyHSD`. */
export function printTukey(
  fit: Fit,
  rows: readonly TukeyRow[],
  { confLevel = 0.95, ordered }: TukeyRequest,
  digits = DIGITS,
): string {
  const tables = [...tukeyTables(rows)].map(([term, table]) => {
    const values = table.values.map((row) => row.with(3, roundTo(row[3], digits)));
    const cells = columnsOf({ ...table, values }).map((column, j) =>
      formatNumbers(column, digits, j === 3 ? { scientific: false } : {}),
    );
    return `$${escaped(deparseName(term))}\n${printGrid({ ...table, cells })}\n`;
  });
  return [
    "  Tukey multiple comparisons of means",
    `    ${formatNumber(100 * confLevel)}% family-wise confidence level`,
    ...(ordered ? ["    factor levels have been ordered"] : []),
    `\nFit: ${callOf(fit)}\n`,
    ...tables,
  ].join("\n");
}
