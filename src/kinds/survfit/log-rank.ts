import type { Context } from "../../context";
import { countSteps } from "../../deadline";
import { splitStrata } from "../../design/strata";
import { printable, TildefitError } from "../../errors";
import { withTraining } from "../../estimate/training";
import { checkLimit } from "../../limits";
import { DenseCurvature } from "../../linalg/curvature";
import { numberOption, type OptionTable } from "../../models/options";
import type { RowsRequest } from "../../models/request";
import { chiSquaredCdf } from "../../numeric/distributions";
import { rowsOfGroups } from "../../numeric/grouping";
import { toRows } from "../../optim/objective";
import { dot } from "../../optim/solver";
import { printMatrix } from "../../report/matrices";
import { missingLines, rounded } from "../../report/model-summary";
import { formatNumber } from "../../report/numbers";
import { printing, type Printed } from "../../report/printing";
import type { Task } from "../../task";
import { checkRightCensored, groupsIn, slotOf, survivalSpec } from "./request";
import { lifeTableOf, productLimit, riskSetsOf, survivalChunk, type RiskSets } from "./risk-sets";

/** A test of whether groups have the same survival. `observed` and `expected` have a row for each group, and a column for each stratum. */
export interface LogRankTest {
  readonly groups: readonly string[];
  readonly n: readonly number[];
  readonly observed: number[][];
  readonly expected: number[][];
  /** Of observed less expected. */
  readonly variance: number[][];
  readonly chisq: number;
  readonly df: number;
  readonly pValue: number;
}

export interface LogRankSettings {
  /** Each time counts as the pooled survival to this power (Harrington and Fleming, 1982). The default, 0, is the log-rank test. */
  readonly rho?: number;
}

export const logRankOptions: OptionTable<LogRankSettings> = { rho: numberOption("a finite number", Number.isFinite) };

const total = (values: readonly number[]): number => values.reduce((sum, x) => sum + x, 0);

/** Given the margins, the events of a risk set fall into the groups hypergeometrically. */
function compareGroups(
  sets: RiskSets,
  codes: Int32Array,
  size: number,
  rho: number,
): { observed: number[][]; expected: number[][]; variance: Float64Array } {
  const [{ times, starts, exit, entry, status }, table] = [sets, lifeTableOf(sets)];
  const [surv, leaving, entering] = [
    productLimit(table),
    rowsOfGroups(exit, times.length),
    entry && rowsOfGroups(entry, times.length),
  ];
  const [observed, expected] = [0, 1].map(() =>
    Array.from({ length: size }, () => new Array<number>(starts.length - 1).fill(0)),
  );
  const variance = new Float64Array(size * size);
  for (let stratum = 0; stratum + 1 < starts.length; stratum++) {
    const atRisk = new Float64Array(size);
    for (let set = starts[stratum + 1] - 1; set > starts[stratum]; set--) {
      const [n, d, weight] = [table.nRisk[set], table.nEvent[set], surv[set - 1] ** rho];
      for (const row of entering?.[set] ?? []) atRisk[codes[row]]--;
      for (const row of leaving[set]) {
        atRisk[codes[row]]++;
        observed[codes[row]][stratum] += weight * status[row];
      }
      if (d === 0) continue;
      countSteps(size * size);
      const spread = n > 1 ? (weight * weight * d * (n - d)) / (n - 1) : 0;
      for (let g = 0; g < size; g++) {
        expected[g][stratum] += (weight * d * atRisk[g]) / n;
        for (let h = 0; h < size; h++)
          variance[g * size + h] += ((spread * atRisk[g]) / n) * (Number(g === h) - atRisk[h] / n);
      }
    }
  }
  return { observed, expected, variance };
}

function printLogRank(
  { groups, n, observed, expected, variance, chisq, df, pValue }: LogRankTest,
  call: string,
  missing: number,
): string {
  const values = groups.map((_, g) => {
    const [o, e] = [total(observed[g]), total(expected[g])];
    return [n[g], o, e, (o - e) ** 2 / e, (o - e) ** 2 / variance[g][g]];
  });
  const table = printMatrix(
    { rows: groups, columns: ["N", "Observed", "Expected", "(O-E)^2/E", "(O-E)^2/V"], values },
    3,
  );
  const test = `Chisq = ${rounded(chisq)} on ${df} df, p = ${formatNumber(pValue, 3)}`;
  return ["Call:", printable(call), ...missingLines({ missing }), "", table, "", test].join("\n");
}

export function logRankTest(request: RowsRequest<LogRankSettings>, context: Context): Task<Printed<LogRankTest>> {
  const { right, strata } = splitStrata(request.formula.right);
  const grouping = groupsIn(right, context);
  const spec = survivalSpec(request, [], [grouping, strata]);
  return withTraining({ dataset: request.dataset, spec }, context, function* (training) {
    const { frame, missing, levelCounts } = training.prepared;
    checkRightCensored(frame, "survdiff");
    const [group = -1, stratum] = [slotOf(frame, grouping), slotOf(frame, strata)];
    const groups = frame.factors[group]?.levels ?? [];
    if (groups.length < 2) throw new TildefitError("bad-formula", "survdiff() needs two groups or more to compare.");
    checkLimit(context.limits, "modelColumns", groups.length, "groups to compare");
    const chunk = yield* survivalChunk(training, [group, stratum]);
    const sets = yield* riskSetsOf(frame, chunk, stratum);
    context.allocate(2 * groups.length * sets.starts.length);
    const { observed, expected, variance } = compareGroups(
      sets,
      chunk.codes[group],
      groups.length,
      request.settings.rho ?? 0,
    );
    const excess = Float64Array.from(observed, (own, g) => total(own) - total(expected[g]));
    const curvature = DenseCurvature.of(variance, { tolerance: 1e-10 });
    const [chisq, df] = [dot(excess, curvature.solve(excess)), groups.length - curvature.singular.length];
    const pValue = df > 0 ? chiSquaredCdf(chisq, df, true) : NaN;
    const test = {
      groups,
      n: [...levelCounts[group]],
      observed,
      expected,
      variance: toRows(variance, groups.length),
      chisq,
      df,
      pValue,
    };
    return printing(test, () => printLogRank(test, request.call, missing));
  });
}
