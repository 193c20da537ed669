import { checkConvergence, isCutShort } from "../../estimate/control";
import { warnOfLimits } from "../../estimate/infinite";
import { covarianceAt } from "../../estimate/newton";
import { mayBePlateau } from "../../estimate/plateau";
import { estimateOf } from "../../estimate/run";
import { template } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import type { Estimate } from "../../fitted/fit";
import { evaluateRows } from "../../likelihood/fused";
import { sums } from "../../likelihood/pass";
import { diagonalOf } from "../../linalg/curvature";
import { createRandom } from "../../numeric/random";
import { sumOf } from "../../numeric/sums";
import { name } from "../../parser/expr";
import type { Task } from "../../task";
import { componentName } from "./family";
import type { FinalRun, Fitting } from "./final-run";
import { posteriorVariables } from "./groups";
import { mixtureTerms } from "./losses";
import type { Observations } from "./observations";
import type { Structure } from "./structure";

/** Tells of a component that adds nothing: it has no rows, or the density of its neighbour. */
function* spareComponent({ rows }: Observations, point: FinalRun): Task<string | undefined> {
  const { components: summaries } = point;
  const idle = summaries.findIndex((own) => own.size < 1e-3);
  if (idle >= 0) return `${componentName(idle)} has no rows`;
  const { components, posteriors } = mixtureTerms(point.structure.family);
  const differences = components.slice(1).map(({ logDensity: b }, j) => {
    const bindings = { a: components[j].logDensity, b, share: posteriors[j], other: posteriors[j + 1] };
    return template("weigh(share + other, abs(a - b))", bindings);
  });
  const totals = yield* sums(rows, differences, yield* posteriorVariables(rows, point));
  const twin = totals.findIndex((total, j) => total < 2e-3 * (summaries[j].size + summaries[j + 1].size));
  return twin < 0 ? undefined : `${componentName(twin + 1)} is the same as ${componentName(twin)}`;
}

/** Patterns of covariates are counted in this many rows. */
const COUNTED_ROWS = 200_000;

/**
 * A count of successes in m trials has m free probabilities. So the rows determine no more parameters than the sum,
 * over the distinct patterns of covariates, of the most trials that each has (Teicher 1963; Follmann and Lambert 1991).
 */
function* mostParameters({ rows }: Observations, { family, columns }: Structure): Task<number> {
  if (family.support.name !== "proportion" || family.isGrouped || columns.common) return Infinity;
  const chunk = yield* rows.sample(COUNTED_ROWS);
  // At generic coefficients, rows with different covariates have different linear predictors.
  const random = createRandom(1);
  const predictors = [columns.formula, columns.odds].map(({ basis, offset }, u) => {
    return { name: predictorOf(u).name, basis, offset, coefficients: basis.columns.map(random.uniform) };
  });
  const [trials, ...etas] = evaluateRows(
    [name("trials"), predictorOf(0), predictorOf(1)],
    { predictors },
    rows.frame,
    chunk,
  );
  const patterns = new Map<string, number>();
  trials.forEach((count, row) => {
    const key = `${etas[0][row]} ${etas[1][row]}`;
    patterns.set(key, Math.max(count, patterns.get(key) ?? 0));
  });
  return sumOf(Float64Array.from(patterns.values()));
}

/** Why the rows do not determine a mixture whose information is nearly singular, if that is so. */
function* unidentified(whole: Observations, end: FinalRun): Task<string | undefined> {
  const { structure, at, components, verified } = end;
  const spare = yield* spareComponent(whole, end);
  if (spare) return `${spare}: fewer than ${components.length} components fit as well`;
  const most = yield* mostParameters(whole, structure);
  if (most < at.length)
    return `The mixture is not identified: these trials determine ${most} parameters at most, not ${at.length}`;
  const limits = verified.predictors.flatMap(({ separation }) => separation?.limits ?? []);
  const isRidge = verified.limiting && limits.every(Number.isNaN);
  return isRidge ? "The mixture is not identified: other values of its parameters fit as well" : undefined;
}

/** The estimate at the end of a run. It warns of what the rows do not determine, and refuses a point that is no maximum. */
export function* estimateFrom({ whole, control }: Fitting, end: FinalRun): Task<Estimate> {
  const { context } = whole;
  const { verified: run, structure } = end;
  const hessian = run.hessian as Float64Array;
  if (end.score > end.value) {
    const cause = "A very narrow component rests on a few rows that lie close together, perhaps by chance.";
    context.warn("mixture", `${cause} Look for outliers, or share the scale.`);
  }
  // Between twin components the log-odds have no information even alone, which their pivot's share would not show.
  const isNearlySingular = mayBePlateau(run, run) || diagonalOf(hessian).some((information) => information < 1e-4);
  const isDoubtful = !isCutShort(run, control) && (!run.converged || run.limiting || isNearlySingular);
  const reason = isDoubtful && (yield* unidentified(whole, end));
  if (reason) {
    context.warn("mixture", `${reason}, and there are no standard errors.`);
    return estimateOf(run, { predictors: structure.predictors, converged: true, covariance: hessian.map(() => NaN) });
  }
  checkConvergence({ ...run, workingCoefficients: run.at, family: structure.family }, run.reason, control, context);
  warnOfLimits(run.predictors, context);
  return estimateOf(run, { covariance: covarianceAt(run, hessian, context) });
}
