import { printable } from "../errors";
import { roundTo } from "../expr/functions/rounding";
import type { LabelledMatrix } from "../results";
import { printGrid } from "./layout";
import { columnsOf } from "./matrices";
import { formatNumbers, formatPValues, zapSmall } from "./numbers";
import { alignLeft, padded } from "./text";

/** How a column of a table of tests is rounded. Estimates and their errors share their decimals. */
type Role = "estimate" | "statistic" | "p-value" | "sum" | "plain";

export interface TestTableFormat {
  readonly digits?: number;
  /** Whether stars are followed by their legend. */
  readonly legend?: boolean;
  /** What stands for NaN among coefficients. The default is `"NA"`. */
  readonly missing?: string;
  /** How many columns of estimates and errors come before the statistic. The default is 2. */
  readonly estimates?: number;
}

/** The line that explains the stars. */
export const LEGEND = "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1";

const isPValue = (column: string): boolean => /^(Pr?\(|p[ .-]value|p$)/.test(column);

/** R's `printCoefmat`, for columns of estimates, errors, a statistic and perhaps its p-value. */
export function printCoefficients(table: LabelledMatrix, format: TestTableFormat = {}): string {
  const roles = table.columns.map((column, j): Role => {
    if (j < (format.estimates ?? 2)) return "estimate";
    return isPValue(column) ? "p-value" : "statistic";
  });
  return printTests(table, roles, format.missing ?? "NA", format);
}

/** R's `print` of an analysis of variance or deviance: the lines of its heading, then the table. */
export function printAnova(
  table: LabelledMatrix & { readonly heading: readonly string[] },
  format: TestTableFormat = {},
): string {
  const roles = table.columns.map((column): Role => {
    if (isPValue(column)) return "p-value";
    if (/^(F|F value|Cp|Chisq)$/.test(column)) return "statistic";
    return column.endsWith("Df") ? "plain" : "sum";
  });
  const rows = table.rows ?? table.values.map((_, i) => String(i + 1));
  return [...table.heading.map(printable), printTests({ ...table, rows }, roles, "", format)].join("\n");
}

function printTests(table: LabelledMatrix, roles: readonly Role[], missing: string, format: TestTableFormat): string {
  const { digits = 5, legend = true } = format;
  const testDigits = Math.max(1, Math.min(5, digits - 1));
  const columns = columnsOf(table);
  const estimates = formatEstimates(columns.filter((_, j) => roles[j] === "estimate").flat(), digits);
  const cells = columns.map((values, j) => {
    switch (roles[j]) {
      case "estimate":
        return estimates.splice(0, values.length);
      case "statistic":
        return formatNumbers(
          values.map((x) => roundTo(x, testDigits)),
          digits,
        );
      case "p-value":
        return formatPValues(values, testDigits);
      case "sum":
        return formatNumbers(zapSmall(values, digits), digits);
      case "plain":
        return formatNumbers(values, digits);
    }
  });
  const shown = cells.map((column, j) => column.map((cell, i) => (Number.isNaN(columns[j][i]) ? missing : cell)));

  const pValues = columns[roles.indexOf("p-value")] ?? [];
  if (!pValues.some((p) => p < 0.1)) return printGrid({ rows: table.rows, columns: table.columns, cells: shown });
  const starred = [...shown, padded(pValues.map(stars), alignLeft)];
  const grid = printGrid({ rows: table.rows, columns: [...table.columns, ""], cells: starred });
  return legend ? `${grid}\n${LEGEND}` : grid;
}

/** Enough decimals to show the smallest to `digits`. */
function formatEstimates(values: readonly number[], digits: number): string[] {
  const smallest = values.reduce((least, x) => (x && Math.abs(x) < least ? Math.abs(x) : least), Infinity);
  const decimals = Math.max(1, digits - 1 - Math.floor(Math.log10(smallest)));
  return formatNumbers(
    values.map((x) => roundTo(x, decimals)),
    digits,
  );
}

function stars(p: number): string {
  if (p <= 0.001) return "***";
  if (p <= 0.01) return "**";
  if (p <= 0.05) return "*";
  return p <= 0.1 ? "." : "";
}
