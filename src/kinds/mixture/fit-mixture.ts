import type { Context } from "../../context";
import type { Formula } from "../../design/formula";
import type { Chunk } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { record, type Labels } from "../../estimate/fit-family";
import { checkResponse } from "../../estimate/response";
import type { Training } from "../../estimate/training";
import { template } from "../../expr/substitute";
import { WEIGHT } from "../../families/loss";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { sums, type Rows } from "../../likelihood/pass";
import { checkLimit } from "../../limits";
import { traceLine } from "../../optim/driver";
import type { Task } from "../../task";
import { designsOf } from "./common-terms";
import { caseWeightOf } from "./component-family";
import { orderOf } from "./component-summary";
import { estimateFrom } from "./diagnostics";
import { mixtureOf, type MixtureParameter } from "./family";
import { runToEnd, type Fitting, type MixtureControl } from "./final-run";
import { pointOfStart, type MixtureStart } from "./given-start";
import { checkConcomitants, groupCount, groupedFields, sampledByGroup } from "./groups";
import { columnsOf, degenerate } from "./initialisation";
import type { Mixture } from "./mixture";
import type { LocalMaximum, MixtureFit, SelectionRow } from "./mixture-fit";
import { cached, sampleOf } from "./observations";
import { fromOwnStarts, SEARCH_ROWS, searchSize } from "./own-starts";
import type { Maxima } from "./refine";
import type { MixtureRun } from "./run";
import { structureOf, type MixtureColumns } from "./structure";
import { tallied } from "./tally";

const COLLAPSES = "a component collapses onto tied or exactly fitted rows";

/** Fits a mixture: from the user's start, or from many of its own for each number of components. */
export function* fitMixture(
  training: Training,
  written: Formula,
  mixture: Mixture,
  control: MixtureControl,
  labels: Labels,
  context: Context,
): Task<MixtureFit> {
  const designs = designsOf(training.prepared, written, mixture, context);
  const sampled = (rows: Rows): Rows => ({
    ...rows,
    sample: cached((mixture.isGrouped ? sampledByGroup(rows) : rows).sample),
  });
  const all = sampled(training.rows);
  const [formula = 0, odds = 1, common = 0] = [designs.formula, designs.odds, designs.common].map(
    (design) => design?.columns.length,
  );
  const widthOf = ({ kind, ownName }: MixtureParameter): number =>
    ({ formula, odds, common, further: designs.further.get(ownName)?.columns.length ?? 1 })[kind];
  const size = mixture.parameters.reduce((sum, parameter) => sum + widthOf(parameter), 0);
  checkLimit(context.limits, "modelColumns", size, "parameters");
  const { mean, weight } = yield* checkResponse(all, mixture, context);
  const [cases] = caseWeightOf(mixture) === WEIGHT ? [weight] : yield* sums(all, [caseWeightOf(mixture)]);
  // Weights that have been scaled down do not make the rows fewer.
  const nobs = Math.max(all.count, Math.round(cases));
  const sizes = mixture.sizes ?? [mixture.components.length];
  const [units, unit] = mixture.isGrouped ? [groupCount(all.frame), "groups"] : [nobs, "rows"];
  if (units < sizes[0]) throw degenerate(`${units} ${unit} cannot make ${sizes[0]} components.`);

  const pilotOf = (rows: Rows): Task<Chunk> => rows.sample(searchSize(rows.count, formula + odds + common));
  const rows = (yield* tallied(all, yield* pilotOf(all), 2 * SEARCH_ROWS, context)) ?? all;
  const pilot = yield* pilotOf(rows);
  const columns = yield* columnsOf(rows, pilot, designs, context);
  if (mixture.isGrouped) yield* checkConcomitants(rows, columns);
  const isPlain =
    formula + odds + common === 2 &&
    designs.formula.intercept &&
    !mixture.isGrouped &&
    columns.formula.offset === undefined;
  if (sizes[0] > 1 && isPlain && mixture.support.name === "proportion" && (yield* isBinary(rows))) {
    throw degenerate("every row has one trial, and without covariates any mixture of those is again one binomial.");
  }
  const whole = { rows, cases, spread: yield* spreadOf(rowsOfChunk(rows.frame, pilot, context), mean), context };
  if (control.start && sizes.length > 1) throw new TildefitError("bad-argument", "With a start, k must be one number.");
  const fitting = { whole, pilot: yield* sampleOf(pilot, mixture, whole), control };
  const fits = control.start
    ? [yield* fromStart(fitting, mixture, columns, control.start)]
    : yield* fromOwnStarts(fitting, mixture, sizes, columns);
  if (fits.length === 0) {
    const advice = `Try fewer components${mixture.shared.length > 0 ? "" : ", or share their scale"}.`;
    throw degenerate(`from every start, ${COLLAPSES}. ${advice}`);
  }

  const selection = fits.map(({ best }) => selectionRowOf(best, nobs));
  const scores = fits.map(({ best }, i) => selection[i].bic + 2 * (best.score - best.value));
  const { best, others } = fits[scores.indexOf(Math.min(...scores))];
  const { family } = best.structure;
  if (control.trace)
    best.verified.history.forEach((value, iteration) => context.trace(traceLine(iteration, value, "-logLik")));
  const estimate = yield* estimateFrom(fitting, best);
  const fit = yield* record(training, family, estimate, labels);
  const maxima = [{ ...maximumOf(best), spurious: false }, ...others.map(maximumOf)];
  return {
    ...fit,
    ...groupedFields(fit, family, -best.value),
    nobs,
    rowCount: all.count,
    dfResidual: nobs - fit.rank,
    family,
    mixture: { maxima, selection },
  };
}

function* isBinary(rows: Rows): Task<boolean> {
  const [others] = yield* sums(rows, [template("trials != 1")]);
  return others === 0;
}

function* spreadOf(rows: Rows, mean: number): Task<number> {
  const scalars = new Map([[".mean", mean]]);
  const [squares, weight] = yield* sums(rows, [template("weight * (y - .mean)^2"), WEIGHT], { scalars });
  return Math.sqrt(squares / weight);
}

function* fromStart(fitting: Fitting, mixture: Mixture, columns: MixtureColumns, start: MixtureStart): Task<Maxima> {
  const family = mixtureOf(
    mixture.components.map((component) => component.family),
    mixture,
  );
  const best = yield* runToEnd(fitting, pointOfStart(start, structureOf(family, columns)));
  if (!best) throw degenerate(`from this start, ${COLLAPSES}.`);
  if (best.reason === "bad-start") throw new TildefitError("bad-argument", "The likelihood is not finite at start.");
  return { best, others: [] };
}

function selectionRowOf({ structure, at: { length: df }, value }: MixtureRun, nobs: number): SelectionRow {
  const k = structure.family.components.length;
  return { k, df, logLik: -value, aic: 2 * (value + df), bic: 2 * value + Math.log(nobs) * df };
}

function maximumOf({ components, value, score }: MixtureRun): LocalMaximum {
  const sorted = orderOf(components).map((j) => components[j]);
  return {
    logLik: -value,
    prior: sorted.map(({ prior }) => prior),
    means: sorted.map(({ mean }) => mean),
    spurious: score > value,
  };
}
