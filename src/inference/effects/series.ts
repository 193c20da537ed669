import { codedText, takeCodes } from "../../data/column";
import { distinct } from "../../data/factor";
import { over, plus } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import { memoized } from "../../memo";
import { name, number, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import type { Estimates, Target } from "./averages";
import type { NamedColumn } from "./grid";
import { functionOf } from "./hypothesis";
import { NO_CHANGES, type Changes } from "./scenarios";
import type { ColumnContrast } from "./variables";

/** What a type of prediction gives: one quantity, or one for each level of the response. */
export interface PredictedLevel {
  readonly group?: string;
  readonly quantity: Expr;
}

/** One effect, which has an estimate in each row or each average of rows. */
export interface Series {
  /** Its `term`, `group` and `contrast`, where it has them. */
  readonly labels: Readonly<Record<string, string | undefined>>;
  /** Its place among the settings of the columns that were set. */
  readonly setting?: number;
  /** A function of the averages of its `targets`, by their names. */
  readonly formula: Expr;
  readonly targets: Readonly<Record<string, Target>>;
}

interface Comparison {
  readonly formula: string;
  /** Its name in one row, and in an average. */
  label(high: string, low: string): string;
  meanLabel?(high: string, low: string): string;
}

export const comparisonKinds = {
  difference: { formula: "high - low", label: (high, low) => `${high} - ${low}` },
  ratio: {
    formula: "high / low",
    label: (high, low) => `${high} / ${low}`,
    meanLabel: (high, low) => `mean(${high}) / mean(${low})`,
  },
  lnratio: {
    formula: "log(high / low)",
    label: (high, low) => `ln(${high} / ${low})`,
    meanLabel: (high, low) => `ln(mean(${high}) / mean(${low}))`,
  },
  lnor: {
    formula: "log(high / (1 - high) / (low / (1 - low)))",
    label: (high, low) => `ln(odds(${high}) / odds(${low}))`,
  },
  lift: { formula: "(high - low) / low", label: () => "lift", meanLabel: () => "liftavg" },
} satisfies Record<string, Comparison>;

/** Derivatives and elasticities, in terms of the derivative. */
export const slopeFormulas = {
  dydx: { formula: "slope", label: "dY/dX" },
  eyex: { formula: "slope * x / y", label: "eY/eX" },
  eydx: { formula: "slope / y", label: "eY/dX" },
  dyex: { formula: "slope * x", label: "dY/eX" },
};

/** The same target for the same prediction, so that comparisons with one level share its pass. */
export const predictionUnder = memoized((changes: Changes) =>
  memoized(
    (quantity: Expr): Target =>
      (scenarios) =>
        scenarios.under(changes, quantity),
  ),
);

export function comparisonSeries(
  term: string,
  { high, low, label }: ColumnContrast,
  { group, quantity }: PredictedLevel,
  kind: keyof typeof comparisonKinds,
  isAverage: boolean,
): Series {
  const { formula, label: inRow, meanLabel = inRow }: Comparison = comparisonKinds[kind];
  const shift = isAverage && kind.endsWith("ratio") ? `mean(${label})` : label;
  const contrast = typeof label === "string" ? (shift as string) : (isAverage ? meanLabel : inRow)(...label);
  const targets = { high: predictionUnder(high)(quantity), low: predictionUnder(low)(quantity) };
  return { labels: { term, group, contrast }, formula: template(formula), targets };
}

export function slopeSeries(
  term: string,
  { group, quantity }: PredictedLevel,
  kind: keyof typeof slopeFormulas,
): Series {
  const { formula, label } = slopeFormulas[kind];
  const value: Target = (scenarios) =>
    template(formula, {
      slope: scenarios.slope(term, quantity),
      y: scenarios.under(NO_CHANGES, quantity),
      x: formula.includes("x") ? scenarios.column(name(term)) : 0,
    });
  return { labels: { term, group, contrast: label }, formula: name("value"), targets: { value } };
}

/** The prediction, as a mean over some settings of the raw columns. */
export function predictionSeries(
  { group, quantity }: PredictedLevel,
  settings: readonly Changes[],
  setting?: number,
): Series {
  const targets = Object.fromEntries(settings.map((changes, i) => [`p${i}`, predictionUnder(changes)(quantity)]));
  const total = Object.keys(targets).map((target): Expr => name(target));
  return { labels: { group }, setting, formula: over(total.reduce(plus), number(settings.length)), targets };
}

/** The estimates of each series, given a way to those of their targets. */
export function* estimatesOf(
  series: readonly Series[],
  evaluate: (targets: readonly Target[]) => Task<Estimates[]>,
): Task<Estimates[]> {
  const targets = [...new Set(series.flatMap((one) => Object.values(one.targets)))];
  const results = new Map((yield* evaluate(targets)).map((estimates, i) => [targets[i], estimates]));
  return series.map(({ formula, targets: own }) =>
    functionOf(formula, new Map(Object.entries(own).map(([label, target]) => [label, results.get(target)!]))),
  );
}

/** The columns `term`, `group` and `contrast`, where the series have them, for rows of these series. */
export function labelColumnsOf(series: readonly Series[], rows: ArrayLike<number>): NamedColumn[] {
  return ["term", "group", "contrast"]
    .filter((key) => series[0].labels[key] !== undefined)
    .map((key) => {
      const { codes, found: levels } = distinct(series.map(({ labels }) => labels[key]!));
      const own = takeCodes(codes, rows);
      return [key, key === "group" ? { kind: "factor", codes: own, levels, ordered: false } : codedText(own, levels)];
    });
}
