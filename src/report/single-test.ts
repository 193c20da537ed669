import { printable } from "../errors";
import type { NamedNumbers } from "../results";
import { formatNumber, formatNumbers, formatPValues } from "./numbers";
import { LINE_WIDTH, wrapped } from "./text";
import { printNamed } from "./vectors";

/** The outcome of a test of one hypothesis: R's `htest`. */
export interface SingleTest {
  readonly method: string;
  readonly dataName: string;
  readonly statistic: readonly [name: string, value: number];
  readonly df?: number;
  readonly pValue: number;
  /** The alternative hypothesis, in words. */
  readonly alternative?: string;
  readonly interval?: { readonly level: number; readonly ends: readonly number[] };
  readonly estimate?: NamedNumbers;
}

/** R's `print` of a test. */
export function printSingleTest(test: SingleTest): string {
  const { statistic, df, alternative, interval, estimate } = test;
  const [p] = formatPValues([test.pValue], 4);
  const figures = [
    `${statistic[0]} = ${formatNumber(statistic[1], 5)}`,
    ...(df === undefined ? [] : [`df = ${formatNumber(df, 5)}`]),
    `p-value ${p.startsWith("<") ? p : `= ${p}`}`,
  ];
  return [
    `\n\t${test.method}\n`,
    `data:  ${printable(test.dataName)}`,
    wrapped(figures.join(", "), LINE_WIDTH),
    ...(alternative ? [`alternative hypothesis: ${printable(alternative)}`] : []),
    ...(interval
      ? [
          `${formatNumber(100 * interval.level)} percent confidence interval:`,
          ` ${formatNumbers(interval.ends).join(" ")}`,
        ]
      : []),
    ...(estimate ? ["sample estimates:", printNamed(estimate)] : []),
    "",
  ].join("\n");
}
