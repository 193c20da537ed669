import type { Context, ContextOptions } from "../../context";
import { TildefitError } from "../../errors";
import type { Training } from "../../estimate/training";
import { withRows } from "../../inference/fitted-model";
import { sandwiched } from "../../inference/robust";
import { chiSquaredTails, tableOf } from "../../inference/table";
import { sandwich } from "../../likelihood/layout";
import { blockOf, DenseCurvature } from "../../linalg/curvature";
import { checkedContext } from "../../models/inference/support";
import { sumOf } from "../../numeric/sums";
import { printMatrix } from "../../report/matrices";
import type { Figure } from "../../report/plots/figure";
import { seriesColors } from "../../report/plots/palettes";
import { trend } from "../../report/plots/smoothing";
import { scatter } from "../../report/plots/thinning";
import { printing, type Printed } from "../../report/printing";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import {
  cumulate,
  lastAtOrBefore,
  lifeTableOf,
  productLimit,
  riskSetsOf,
  survivalChunk,
  type RiskSets,
} from "../survfit/risk-sets";
import { quadraticForm, stateOf, type CoxFit } from "./cox-fit";
import { CoxModel } from "./model";
import { schoenfeldResiduals, timesMatrix } from "./residuals";

export const timeTransforms = ["km", "rank", "identity", "log"] as const;

/** The options of `coxZph`. */
export interface CoxZphOptions extends ContextOptions {
  /** The scale of time. The default, `"km"`, is one less the Kaplan-Meier curve. */
  readonly transform?: "km" | "rank" | "identity" | "log";
  /** By default the columns of a term are tested together. */
  readonly terms?: boolean;
  /** By default a last row tests all the terms at once. */
  readonly global?: boolean;
}

/** Tests of proportional hazards. The arrays have an entry for each event. */
export interface ProportionalityTest {
  readonly table: LabelledMatrix;
  readonly transform: string;
  readonly time: Float64Array;
  /** The time as it was transformed. */
  readonly x: Float64Array;
  /** For each term, the scaled Schoenfeld residuals, whose mean at each time estimates the coefficient then. */
  readonly y: Float64Array[];
}

/** The transformed time of each risk set. It ignores strata and weights. */
function transformedTimes(pooled: RiskSets, times: Float64Array, transform: CoxZphOptions["transform"]): Float64Array {
  if (transform === "identity" || transform === "log") return transform === "log" ? times.map(Math.log) : times;
  const table = lifeTableOf({ ...pooled, weights: undefined });
  const [surv, gone] = [
    productLimit(table),
    cumulate(
      table,
      table.nEvent.map((d, set) => d + table.nCensor[set]),
    ),
  ];
  return times.map((time) => {
    const set = lastAtOrBefore(table.times, time);
    return transform === "km" ? 1 - surv[set - 1] : (gone[set - 1] + gone[set] + 1) / 2;
  });
}

/** The score test of adding x × g(t) to the model, for each term (Grambsch and Therneau, 1994). */
function* testProportionality(
  fit: CoxFit,
  training: Training,
  options: CoxZphOptions,
  context: Context,
): Task<ProportionalityTest> {
  const transform = checkChoice("transform", options.transform ?? "km", timeTransforms);
  const { rank: p, workingCoefficients: beta, predictors: [{ design, basis, names, separation }] } = fit; // prettier-ignore
  if (p === 0 || separation)
    throw new TildefitError("unsupported", "cox.zph() needs a model with coefficients, all of them finite.");
  const state = yield* stateOf(fit, training, context);
  const [{ likelihood, hazards }, { events, columns: residuals }] = [state, yield* schoenfeldResiduals(state)];
  const { times, exit } = likelihood.risk.sets;
  const scale = transformedTimes(yield* riskSetsOf(fit.frame, yield* survivalChunk(training, [])), times, transform);
  const [time, x] = [times, scale].map((values) => Float64Array.from(events, (row) => values[exit[row]]));
  const middle = sumOf(x) / x.length;
  if (!Number.isFinite(middle))
    throw new TildefitError("bad-data", 'The transform "log" needs events at positive times.');
  const g = scale.map((value, set) => (hazards.hazard[set] > 0 ? value - middle : 0));

  const { hessian: plain } = yield* likelihood.derivatives(hazards);
  const { hessian: mixed, gradient } = yield* likelihood.derivatives(hazards, g);
  const { hessian: squared } = yield* likelihood.derivatives(
    hazards,
    g.map((value) => value * value),
  );
  const explained = sandwiched(mixed, DenseCurvature.of(plain).inverseBlock());
  const variance = squared.map((entry, i) => entry - explained[i]);

  const labels = basis.kept.map((j) =>
    options.terms === false ? names[j] : design.termLabels[design.columns[j].term - 1],
  );
  const terms = [...new Set(labels)].map((label) => ({
    label,
    columns: [...labels.keys()].filter((k) => labels[k] === label),
  }));
  const tested = options.global === false ? terms : [...terms, { label: "GLOBAL", columns: [...labels.keys()] }];
  const statistics = tested.map(({ columns }) =>
    quadraticForm(
      Float64Array.from(columns, (k) => gradient[k]),
      blockOf(variance, columns),
    ),
  );
  const dfs = tested.map(({ columns }) => columns.length);
  const table = tableOf(
    tested.map(({ label }) => label),
    [
      ["chisq", statistics],
      ["df", dfs],
      ["p", chiSquaredTails(statistics, dfs)],
    ],
  );

  // A term of several columns is drawn as its part of the linear predictor, whose coefficient is 1.
  const parts = terms.map(({ columns }) => ({
    indices: columns,
    weights: columns.map((k) => (columns.length > 1 ? beta[k] : 1)),
  }));
  const byTerm = parts.map(({ indices, weights }) =>
    x.map((_, i) => indices.reduce((sum, k, j) => sum + weights[j] * residuals[k][i], 0)),
  );
  const y = timesMatrix(byTerm, DenseCurvature.of(sandwich(parts, plain, p, parts)).inverseBlock()).map((scaled, t) =>
    scaled.map((value) => x.length * value + (parts[t].indices.length > 1 ? 1 : beta[parts[t].indices[0]])),
  );
  return { table, transform, time, x, y };
}

function* typedTest(model: CoxModel, options: CoxZphOptions): Task<Printed<ProportionalityTest>> {
  const context = checkedContext("coxZph", [model], options, ["transform", "terms", "global"]);
  if (!(model instanceof CoxModel)) throw new TildefitError("bad-argument", "coxZph() takes a Cox model.");
  const test = yield* withRows(model, "cox.zph()", context, (training) =>
    testProportionality(model.fit, training, options, context),
  );
  return printing(test, () => printMatrix(test.table, 3));
}

/** R's `cox.zph`: tests whether each term's effect changes with time. */
export function coxZph(model: CoxModel, options: CoxZphOptions = {}): Printed<ProportionalityTest> {
  return runSync(typedTest(model, options));
}

/** `coxZph`, for a model of a stream too. */
export function coxZphAsync(model: CoxModel, options: CoxZphOptions = {}): Promise<Printed<ProportionalityTest>> {
  return runAsync(typedTest(model, options));
}

const TIME_LABELS: Record<string, string> = {
  km: "Time, as 1 − Kaplan-Meier survival",
  rank: "Rank of time",
  identity: "Time",
  log: "log(Time)",
};

/** For each term, its scaled Schoenfeld residuals and their trend, which is level if hazards are proportional. */
export function proportionalityPlots({ table, transform, x, y }: ProportionalityTest): Figure[] {
  return y.map((values, term) => ({
    x: { label: TIME_LABELS[transform] },
    y: { label: `Beta(t) for ${table.rows![term]}` },
    layers: [
      { ...scatter(x, values), hollow: true },
      { kind: "horizontal", at: [sumOf(values) / values.length], dash: "dotted" },
      { kind: "line", ...trend(x, values, 0), color: seriesColors[1] },
    ],
  }));
}
