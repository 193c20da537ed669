import { substitute, template } from "../../expr/substitute";
import { perFamily, predictorOf } from "../../families/family";
import { evaluateRows } from "../../likelihood/fused";
import { sums, type Rows } from "../../likelihood/pass";
import { predictorsAt } from "../../likelihood/problem";
import { reweighted } from "../../likelihood/rewritten";
import { call, name } from "../../parser/expr";
import type { Task } from "../../task";
import { domainOf } from "./component-family";
import type { MixtureFamily } from "./family";
import { initialValues, withCommonHeld } from "./initialisation";
import { mixtureTerms } from "./losses";
import type { Observations, Sample } from "./observations";
import { ranked, runFrom, type MixtureRun } from "./run";
import { assemble, oddsOfShare, split, variablesOf, type MixturePoint } from "./structure";

/** Rows must fall this far below what a sample's extremes predict, in log-density and in all, to be worth a start. */
const LEAST_SHORTFALL = 20;

const shortfallOf = perFamily((family: MixtureFamily) => {
  const { logDensity, caseWeight } = mixtureTerms(family);
  const shortfall = template("caseWeight * pmax(.floor - logDensity, 0)", { caseWeight, logDensity });
  return [shortfall, template("caseWeight * (shortfall > 0)", { caseWeight, shortfall })];
});

/** The rows whose log-density under `fit` is below `floor`. */
function rowsBelow(rows: Rows, { structure, at }: MixturePoint, floor: number): Rows {
  const predictors = predictorsAt(structure.predictors, at).map((predictor, u) => ({
    ...predictor,
    name: `.sampled${u}`,
  }));
  const renamed = new Map(predictors.map((predictor, u) => [predictorOf(u).name, name(predictor.name)]));
  const logDensity = substitute(mixtureTerms(structure.family).logDensity, renamed);
  return reweighted(rows, template("logDensity < floor", { logDensity, floor }), predictors);
}

/**
 * A sample can miss a rare, far component altogether. One pass tells whether some rows are far less likely under its
 * fit than any of its own. If so, they are tried in place of each component, and the best of those starts comes back.
 */
export function* startOnOutliers(
  whole: Observations,
  fit: MixturePoint & Pick<MixtureRun, "components">,
  sample: Sample,
): Task<MixtureRun[]> {
  const { rows, cases } = whole;
  const { family, columns } = fit.structure;
  if (family.components.length === 1 || family.isGrouped) return [];
  const [logDensities] = evaluateRows(
    [mixtureTerms(family).logDensity],
    variablesOf(fit),
    sample.rows.frame,
    sample.chunk,
  );
  const floor =
    logDensities.reduce((a, b) => Math.min(a, b)) - Math.log(Math.max(cases, rows.count) / sample.cases) - 3;
  const [shortfall, count] = yield* sums(rows, shortfallOf(family), {
    ...variablesOf(fit),
    scalars: new Map([[".floor", floor]]),
  });
  if (!(shortfall > LEAST_SHORTFALL)) return [];

  const outliers = rowsBelow(rows, fit, floor);
  const components = split(fit).map((own, j) => ({ ...own, odds: oddsOfShare(columns, fit.components[j].prior) }));
  const seeds = new Map<object, Float64Array[]>();
  const starts: MixtureRun[] = [];
  for (const [j, old] of components.entries()) {
    const domain = domainOf(old.family, family.support);
    if (domain && (yield* sums(outliers, [call("!", domain)]))[0] > 0) continue;
    const seed = seeds.get(old.family) ?? (yield* initialValues(withCommonHeld(outliers, fit), old.family, columns));
    seeds.set(old.family, seed);
    const isOwn = (i: number): boolean => family.parameters[family.components[j].indices[i]].owners.length === 1;
    const values = seed.map((own, i) => (isOwn(i) && own.every(Number.isFinite) ? own : old.values[i]));
    const start = assemble(
      fit.structure,
      components.with(j, { ...old, values, odds: oddsOfShare(columns, count / cases) }),
    );
    starts.push(yield* runFrom(whole, start, "em", { maxIterations: 6, tolerance: 1e-7 }));
  }
  return ranked(starts, 1).slice(0, 1);
}
