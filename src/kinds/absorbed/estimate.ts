import type { Context } from "../../context";
import type { Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { Absorber, levelsIn } from "../../estimate/absorbed/absorber";
import { regressionCovariance } from "../../inference/absorbed/covariance";
import { estimateAbsorbedGlm } from "../../estimate/absorbed/glm";
import { diagnose } from "../../inference/absorbed/instrument-tests";
import { estimateLinear, type AbsorbedEstimate, type LinearEstimate } from "../../estimate/absorbed/least-squares";
import { normalise } from "../../estimate/absorbed/levels";
import { inModelColumns } from "../../estimate/absorbed/regression";
import type { Panel } from "../../estimate/absorbed/within";
import { checkConvergence } from "../../estimate/control";
import { EXACT_FIT } from "../../estimate/exact";
import type { Labels } from "../../estimate/fit-family";
import { checkResponse } from "../../estimate/response";
import type { Training } from "../../estimate/training";
import type { GlmFamily } from "../../families/family";
import { gaussian } from "../../families/gaussian";
import { glmTerms } from "../../families/scoring";
import { coefficientsOf, listOf } from "../../fitted/coefficients";
import { crossingsOf } from "../../inference/clustered";
import { columnsReadBy, fitRequest, specOf, type Fitted, type ModelRequest, type Narrowed } from "../../models/request";
import { deparse } from "../../parser/deparse";
import type { Expr } from "../../parser/expr";
import { counted } from "../../report/text";
import { isPauseDue, pause, type Task } from "../../task";
import { covarianceRule, effectCountOf } from "./clusters";
import { modelColumns, predictorWith } from "./columns";
import type { AbsorbedFit } from "./fit";
import { factorOf, type Parts } from "./formula";
import { withIndicators, withoutIndicators, type Indicators } from "./indicators";
import { clustersOf, type Settings } from "./options";
import { codesAt, gathered, informative, type Informative } from "./rows";
import { fitPlainGlm } from "./plain-glm";
import { constantDeviance, controlIn, mended, NO_DETAILS, unscaled, type Plan } from "./plan";

/** fixest writes `weights = ~ w`. */
const withoutTilde = (expr?: Expr): Expr | undefined =>
  expr?.kind === "call" && expr.name === "~" && expr.args.length === 1 ? expr.args[0] : expr;

/** Fits a request by least squares, in two stages if it has instruments, or given a family by IRLS. */
export function fitAbsorbed(
  request: ModelRequest<Settings>,
  parts: Parts,
  context: Context,
  family?: GlmFamily,
): Task<Fitted<AbsorbedFit>> {
  const [{ settings, dataset, kind }, { regressors, instruments, absorbed }] = [request, parts];
  if (dataset.kind === "table" && absorbed.length > 0) {
    const message = `${kind.name}() cannot absorb factors in a database, since it reads the rows dozens of times. Give it the rows or a stream of them, or write the factors as terms.`;
    throw new TildefitError("unsupported", message);
  }
  const ways = clustersOf(settings, absorbed, context);
  // Rows in memory are crossed by their codes, which is much the quicker.
  const isInMemory = dataset.kind === "frame" || absorbed.length > 0;
  const crossings = crossingsOf(ways).map((crossing) =>
    isInMemory ? crossing[0] : { label: "", variables: crossing.flatMap(({ variables }) => variables) },
  );
  const groups = [...absorbed, ...crossings].map(factorOf);
  const [weights, offset, subset] = [request.weights, request.offset, request.subset].map(withoutTilde);
  const indicators: Indicators[] = [];
  const sides = (instruments ? [regressors, instruments] : [regressors]).map((side) =>
    withoutIndicators(side, indicators),
  );
  const inputs = family && columnsReadBy(family);
  const spec = specOf(request, family?.support.name ?? "real", { sides, groups, weights, offset, subset, inputs });
  return fitRequest(request, spec, context, function* (training, labels, told) {
    const [{ frame, terms }, designs] = [training.prepared, [] as Design[]];
    for (const [k, design] of training.prepared.designs.entries())
      designs.push(yield* withIndicators(design, terms[k], indicators, frame, spec, told));
    const slots = groups
      .map((group) => deparse(group))
      .map((text) => frame.factors.findIndex(({ label }) => label === text));
    const clusterSlots = slots.splice(absorbed.length);
    const plan = { ...modelColumns(designs, parts), settings, family, absorbed, ways, slots, clusterSlots };
    if (!family || absorbed.length > 0) return yield* fitPlan(training, plan, labels, told);
    return yield* fitPlainGlm({ ...training, prepared: { ...training.prepared, designs } }, plan, family, labels, told);
  });
}

/** Drops the rows that say nothing, and estimates. Rows that turn out to be separated go too, and it starts again. */
function* estimateOn(
  training: Training,
  plan: Plan,
  context: Context,
): Task<{ found: AbsorbedEstimate | LinearEstimate; kept?: Informative; panel: Panel }> {
  const { family, slots, settings, all, instrumented } = plan;
  if (slots.length === 0) {
    const panel = { rows: training.rows };
    return { found: yield* estimateLinear(panel, all, instrumented, context), panel };
  }
  if (family) yield* checkResponse(training.rows, family, context);
  const dropsSingletons = settings.fixefRm !== "none" && settings.fixefRm !== "infinite_coef";
  const [chunk, edge] = [yield* gathered(training, context), family && glmTerms(family).edge];
  const factors = slots.map((slot) => codesAt(training.rows.frame, chunk, slot));
  for (let separated: readonly number[] = []; ;) {
    const kept = informative(training.prepared, chunk, slots, { dropsSingletons, edge, separated }, context);
    if (isPauseDue()) yield pause();
    const absorber = new Absorber(factors, kept.omitted, context, settings.fixefIter);
    const panel = { rows: kept.training.rows, absorbed: { chunk, absorber } };
    const found = yield* family
      ? estimateAbsorbedGlm(panel, all, family, controlIn(settings), context)
      : estimateLinear(panel, all, instrumented, context);
    if (!("separated" in found)) return { found, kept, panel };
    separated = [...separated, ...found.separated];
    const message = `The regressors and effects together fit ${counted(found.separated.length, "row")} perfectly, so some estimates are infinite. Those rows are left out.`;
    context.warn("separation", message);
  }
}

function* fitPlan(given: Training, plan: Plan, labels: Labels, context: Context): Task<Narrowed<AbsorbedFit>> {
  const { design, family = gaussian(), settings, slots, instrumented } = plan;
  const { found, kept, panel } = yield* estimateOn(given, plan, context);
  const [{ regression: last, deviance, pearson }, training, n] = [found, kept?.training ?? given, panel.rows.count];

  const placed = panel.absorbed?.absorber.factors ?? [];
  const effects = placed.map((factor) => levelsIn(found.effects as Float64Array, factor).slice());
  const withCounts = placed.map((factor, k) => ({ ...factor, counts: training.prepared.levelCounts[slots[k]] }));
  const { references, undetermined } = normalise(withCounts, effects, kept?.isOmitted ?? new Uint8Array());
  const factors = placed.map((codes, k) => {
    return {
      label: plan.absorbed[k].label,
      count: withCounts[k].counts.reduce((levels, rows) => levels + Math.sign(rows), 0),
      references: references[k],
      codes,
    };
  });
  const blocks = slots.map((factor, k) => ({ factor, effects: effects[k], undetermined: undetermined?.[k] }));
  const predictor = { ...(yield* predictorWith(design, last.kept, panel.rows)), ...(kept && { blocks }) };
  const aliased = predictor.names.filter((_, j) => !last.kept.includes(j));
  const cause = kept
    ? "Explained by the absorbed effects and earlier columns"
    : "Aliased with earlier columns of the model";
  if (aliased.length > 0) context.warn("aliased", `${cause}, and so not estimated: ${listOf(aliased)}.`);

  const [order, chunk] = [panel.absorbed?.absorber.rows, panel.absorbed?.chunk ?? given.prepared.chunk];
  const clustering = {
    ways: plan.ways,
    slots: plan.clusterSlots,
    fitted: { frame: panel.rows.frame, chunk },
    factors,
    order,
  };
  const { rows, rule, clusters } = yield* covarianceRule(found.within, clustering, settings, context);
  const within = { ...found.within, rows };
  const effectCount = effectCountOf(factors, settings.ssc?.kExact);
  const rank = last.kept.length + effectCount;
  const dispersion = !family.estimatesDispersion ? 1 : n > rank ? pearson / (n - rank) : NaN;
  if (dispersion === 0) context.warn("perfect-fit", EXACT_FIT);
  const { matrix, dfTests } = yield* regressionCovariance(
    within,
    last,
    plan.family ? dispersion : pearson / (n - 1),
    rule,
    context,
  );
  const inModel = inModelColumns(last, matrix);
  const covariance = mended(inModel, plan, context);

  const { twoStages, withinSquares = NaN } = found as Partial<LinearEstimate>;
  const coordinates = { predictors: [predictor], workingCoefficients: last.coefficients, family };
  const { iterations, history, converged } = found;
  checkConvergence({ ...coordinates, iterations, converged }, "iteration-limit", controlIn(settings), context);
  const fit: AbsorbedFit = {
    ...labels,
    ...coordinates,
    coefficients: coefficientsOf(coordinates),
    covariance: unscaled(covariance, dispersion),
    frame: panel.rows.frame,
    method: "irls",
    iterations,
    history,
    converged,
    rank,
    dispersion,
    deviance: dispersion === 0 ? 0 : deviance,
    nobs: n,
    missing: training.prepared.missing,
    dfResidual: n - rank,
    dfTests,
    details: {
      ...NO_DETAILS,
      absorbed: factors.map(({ label, count, references: sets }) => ({ label, count, ...(sets > 1 && { sets }) })),
      dropped: kept?.dropped ?? NO_DETAILS.dropped,
      vcov: rule.type,
      clusters,
      withinSquares,
      ...(yield* constantDeviance(plan, panel.rows, context)),
      lastStageSquares: plan.family ? NaN : twoStages ? withinSquares - twoStages.explained : deviance,
      ...(twoStages &&
        instrumented &&
        (yield* diagnose(within, instrumented, twoStages, { rule, effectCount, rss: deviance }, context))),
    },
  };
  return { fit, training };
}
