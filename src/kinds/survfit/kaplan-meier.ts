import type { Context } from "../../context";
import { countSteps } from "../../deadline";
import { withTraining } from "../../estimate/training";
import { numberOption, type OptionTable } from "../../models/options";
import type { RowsRequest } from "../../models/request";
import { rowsOfGroups } from "../../numeric/grouping";
import type { Task } from "../../task";
import { curveOf, intervalOptions, type CurveIntervals } from "./curve";
import { SurvivalCurves } from "./curves";
import {
  checkRightCensored,
  groupsIn,
  isRobust,
  robustOptions,
  slotOf,
  splitCluster,
  survivalSpec,
  type RobustSettings,
} from "./request";
import {
  countsIn,
  cumulate,
  inStratum,
  lastAtOrBefore,
  lifeTableOf,
  riskSetsOf,
  stratumSizes,
  survivalChunk,
  type LifeTable,
  type RiskSets,
} from "./risk-sets";

export type CurveSettings = CurveIntervals & RobustSettings & { readonly stype?: number; readonly ctype?: number };

const oneOrTwo = numberOption("1 or 2", (type) => type === 1 || type === 2);

export const curveOptions: OptionTable<CurveSettings> = {
  ...intervalOptions,
  ...robustOptions,
  stype: oneOrTwo,
  ctype: oneOrTwo,
};

/** A sum over time, by what each risk set adds to it and to its variance. */
interface Steps {
  readonly value: Float64Array;
  readonly variance: Float64Array;
  /** The derivative of a step in the weight of a row with its event there, and minus that in the weight of any at risk. */
  readonly byEvent: Float64Array;
  readonly byRisk: Float64Array;
}

/** Minus the logarithm of the product limit, with Greenwood's variance. */
function productSteps({ nRisk, nEvent }: LifeTable): Steps {
  const each = (of: (n: number, d: number) => number): Float64Array => nEvent.map((d, set) => d && of(nRisk[set], d));
  const variance = each((n, d) => d / (n * (n - d)));
  return {
    value: each((n, d) => -Math.log1p(-d / n)),
    variance,
    byEvent: each((n, d) => 1 / (n - d)),
    byRisk: variance,
  };
}

function hazardSteps({ nRisk, nEvent, eventRows }: LifeTable, spreadsTies: boolean): Steps {
  const [value, variance] = [1, 2].map((power) =>
    nEvent.map((d, set) => {
      const count = spreadsTies ? eventRows[set] : 1;
      let sum = 0;
      for (let j = 0; j < count && d > 0; j++) sum += d / count / (nRisk[set] - (d * j) / count) ** power;
      return sum;
    }),
  );
  const byEvent = nEvent.map((d, set) => d && 1 / nRisk[set]);
  return { value, variance, byEvent, byRisk: byEvent.map((share, set) => nEvent[set] * share * share) };
}

/**
 * The infinitesimal jackknife. A cluster's influence is a − b × A(t), where A sums `byRisk`, and a and b change only when
 * one of its rows enters or leaves. So Σa², Σab and Σb² give the variance at every time.
 */
function robustVariances(sets: RiskSets, { byEvent, byRisk }: Steps, clusters?: Int32Array): Float64Array {
  const { times, starts, exit, entry, status, weights } = sets;
  const cumulative = cumulate(sets, byRisk.slice());
  const [leaving, entering] = [exit, entry ?? exit.map((set) => starts[lastAtOrBefore(starts, set)])].map((codes) =>
    rowsOfGroups(codes, times.length),
  );
  let [influences, aa, ab, bb] = [new Map<number, [number, number]>(), 0, 0, 0];
  function change(row: number, da: number, db: number): void {
    const [cluster, weight] = [clusters?.[row] ?? row, weights?.[row] ?? 1];
    const [a, b] = influences.get(cluster) ?? [0, 0];
    const [nextA, nextB] = [a + weight * da, b + weight * db];
    influences.set(cluster, [nextA, nextB]);
    [aa, ab, bb] = [aa + nextA * nextA - a * a, ab + nextA * nextB - a * b, bb + nextB * nextB - b * b];
  }
  return cumulative.map((sum, set) => {
    countSteps(10);
    if (times[set] === -Infinity) [influences, aa, ab, bb] = [new Map(), 0, 0, 0];
    for (const row of leaving[set]) change(row, status[row] * byEvent[set] - sum, -1);
    for (const row of entering[set]) change(row, sum, 1);
    return Math.max(0, aa - 2 * ab * sum + bb * sum * sum);
  });
}

export function kaplanMeier(request: RowsRequest<CurveSettings>, context: Context): Task<SurvivalCurves> {
  const { settings, dataset, formula, call: written } = request;
  const { right, clusters } = splitCluster(formula.right, settings);
  const groups = groupsIn(right, context);
  const spec = survivalSpec(request, [], [groups, clusters]);
  return withTraining({ dataset, spec }, context, function* (training) {
    const { frame, missing } = training.prepared;
    checkRightCensored(frame, "survfit");
    const [group, cluster] = [slotOf(frame, groups), slotOf(frame, clusters)];
    const chunk = yield* survivalChunk(training, [group, cluster]);
    const [sets, codes] = [yield* riskSetsOf(frame, chunk, group), chunk.codes[cluster ?? -1]];
    const [table, robust] = [lifeTableOf(sets), isRobust(settings, sets, codes)];
    const hazard = hazardSteps(table, settings.ctype === 2);
    const [[minusLog, stdErr], [cumhaz, stdChaz]] = [settings.stype === 2 ? hazard : productSteps(table), hazard].map(
      (steps) => [
        cumulate(sets, steps.value.slice()),
        (robust ? robustVariances(sets, steps, codes) : cumulate(sets, steps.variance.slice())).map(Math.sqrt),
      ],
    );
    const curves = stratumSizes(sets).map((n, stratum) => {
      const own = (values: Float64Array): Float64Array => inStratum(sets, stratum, values);
      const [name, errors] = [
        frame.factors[group ?? -1]?.levels[stratum],
        { stdErr: own(stdErr), stdChaz: own(stdChaz) },
      ];
      const parts = { name, n, ...countsIn(table, stratum), cumhaz: own(cumhaz), ...errors };
      return curveOf(
        parts,
        own(minusLog).map((x) => -x),
        settings,
      );
    });
    return new SurvivalCurves(curves, written, settings, missing);
  });
}
