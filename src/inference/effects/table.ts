import type { Context } from "../../context";
import type { DataFrame } from "../../data/frame";
import { countSteps } from "../../deadline";
import { TildefitError } from "../../errors";
import { numbers, texts } from "../../expr/functions/coerce";
import { sandwich, sparse } from "../../likelihood/layout";
import { chiSquaredCdf, fCdf, tQuantile, twoSidedP } from "../../numeric/distributions";
import { waldStatistic } from "../wald";
import { standardErrors } from "./averages";
import { frameOf, type NamedColumn } from "./grid";
import { estimateAt, stacked, testedBy, type Hypothesis, type NamedEstimates } from "./hypothesis";

/** How estimates are tested and shown. */
export interface Inference {
  readonly level: number;
  readonly df: number;
  readonly hypothesis?: Hypothesis;
  /** It is applied to the estimates and to the ends of their intervals, after the tests. */
  readonly transform?: (values: Float64Array) => Float64Array;
}

/** Estimates with their tests, under the names that marginaleffects gives them. */
export interface EffectTable {
  readonly frame: DataFrame;
  /** The columns that tell its rows apart. */
  readonly keys: readonly string[];
  readonly level: number;
  /** The type of prediction. */
  readonly type?: string;
  /** For a further hypothesis, if they were kept. */
  readonly estimates?: NamedEstimates;
}

export function testColumns(
  values: Float64Array,
  errors: Float64Array | undefined,
  { level, df, hypothesis, transform }: Inference,
): NamedColumn[] {
  const shown = transform ?? ((same: Float64Array): Float64Array => same);
  const columns: Record<string, Float64Array> = { estimate: shown(values) };
  if (errors) {
    const nullValue = typeof hypothesis === "number" ? hypothesis : 0;
    const statistic = values.map((value, i) => (value - nullValue) / errors[i]);
    const p = statistic.map((z) => (countSteps(), twoSidedP(z, df)));
    const quantile = tQuantile((1 + level) / 2, df);
    const [first, second] = [-1, 1].map((side) => shown(values.map((value, i) => value + side * quantile * errors[i])));
    if (!transform) Object.assign(columns, { "std.error": errors, statistic });
    columns["p.value"] = p;
    columns["s.value"] = p.map((value) => 0 - Math.log2(value));
    columns["conf.low"] = first.map((end, i) => Math.min(end, second[i]));
    columns["conf.high"] = first.map((end, i) => Math.max(end, second[i]));
  }
  return Object.entries(columns).map(([label, column]) => [label, numbers(column)]);
}

export const dfColumn = (df: number, count: number): NamedColumn => ["df", numbers(new Float64Array(count).fill(df))];

/** The table of some estimates, which `keys` tell apart, or of what a hypothesis makes of them. */
export function estimatesTable(
  estimates: NamedEstimates,
  keys: readonly NamedColumn[],
  inference: Inference,
  context: Context,
  showsDf = Number.isFinite(inference.df),
): EffectTable {
  const { hypothesis, level, df } = inference;
  if (typeof hypothesis === "object") {
    const tested = testedBy(hypothesis, estimates, context);
    const names: NamedColumn = [tested.column, texts(tested.names)];
    return estimatesTable(tested, [names], { ...inference, hypothesis: tested.nullValue }, context, showsDf);
  }
  const { values, covariance } = estimates;
  const tests = testColumns(values, covariance && standardErrors(estimates, covariance), inference);
  const frame = frameOf([...keys, ...tests, ...(showsDf && covariance ? [dfColumn(df, values.length)] : [])]);
  return { frame, keys: keys.map(([key]) => key), level, estimates };
}

/** Wald's test that the estimates `chosen` all have their value under the null. */
export function jointTable(
  estimates: NamedEstimates,
  chosen: readonly number[],
  nullValue: number,
  denominatorDf: number | undefined,
): EffectTable {
  const { values, jacobian } = stacked(chosen.map((index) => estimateAt(estimates, index)));
  const [count, size] = [chosen.length, jacobian.length / chosen.length];
  const gradients = chosen.map((_, row) => sparse(jacobian.subarray(row * size, (row + 1) * size)));
  const covariance = estimates.covariance && sandwich(gradients, estimates.covariance, size, gradients);
  const gaps = values.map((value) => value - nullValue);
  const wald = covariance ? waldStatistic(gaps, covariance, [...chosen.keys()], 1e-10) : NaN;
  if (!Number.isFinite(wald)) {
    const message =
      "A joint test needs estimates that are finite, have standard errors and are not tied to each other.";
    throw new TildefitError("bad-argument", message);
  }
  const row =
    denominatorDf === undefined
      ? { statistic: wald, "p.value": chiSquaredCdf(wald, count, true), df: count }
      : {
          statistic: wald / count,
          "p.value": fCdf(wald / count, count, denominatorDf, true),
          df1: count,
          df2: denominatorDf,
        };
  const frame = frameOf(Object.entries(row).map(([label, value]) => [label, numbers([value])]));
  return { frame, keys: frame.names.filter((label) => label.startsWith("df")), level: 0.95 };
}
