import { quiet, type Context } from "../context";
import type { Chunk, Design } from "../design/model-frame";
import { TildefitError } from "../errors";
import { isGlmFamily, perFamily, type Family } from "../families/family";
import { observedLoss, priorWeightOf, type Loss } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { coefficientsOf } from "../fitted/coefficients";
import { constantBasis, constantDesign } from "../likelihood/basis";
import { expandableByColumn } from "../likelihood/by-column";
import { evaluateRows } from "../likelihood/fused";
import { HeldColumns } from "../likelihood/held-columns";
import { sums, type Rows } from "../likelihood/pass";
import { predictorsAt, problemOf } from "../likelihood/problem";
import { standardisedBasis, type Standardisation } from "../likelihood/standardised";
import { checkLimit } from "../limits";
import { expandable, type Expandable } from "../optim/proximal-newton";
import { call } from "../parser/expr";
import type { Task } from "../task";
import { estimate } from "./fit-family";
import { checkResponse } from "./response";
import { linkOf, startingEta, startVariables } from "./starts";

/** A model whose coefficients are to be penalised. */
export interface PathModel {
  readonly rows: Rows;
  /** The same rows, if they are in memory. */
  readonly chunk?: Chunk;
  readonly design: Design;
  /** Any parameter after its first is a constant, and has no penalty. */
  readonly family: Family;
  /** If not, any intercept of the design is held at 0. */
  readonly hasIntercept: boolean;
}

/** The loss as a function of the coefficients of standardised columns, and then of the family's constants. */
export interface PathProblem extends Standardisation {
  readonly expandable: Expandable;
  /** The model with no terms, or a start for it. */
  readonly start: Float64Array;
  /** The sum of the prior weights, and that of the rows' second derivatives at the start. */
  readonly weight: number;
  readonly curvature: number;
  /** The default threshold of convergence. */
  readonly thresh: number;
}

/** In a small problem every digit is cheap. The threshold rises with rows × columns, and from two million is glmnet's. */
const threshFor = (cells: number): number => Math.max(1e-22, 1e-7 * Math.min(1, cells / 2e6) ** 8);
/** Least squares makes X'WX once, and its sweeps then read no row. */
const GRAM_THRESH = 1e-13;

/** X'WX pays while it is small, and somewhat beyond that if the rows far outnumber the columns. */
const paysForGram = (rows: number, columns: number): boolean => columns <= 500 || columns <= Math.min(2000, rows / 10);

/** Half the deviance, or minus the log-likelihood. With one parameter, no row's second derivative is negative. */
export const pathLoss = perFamily((family: Family): Loss => {
  const loss = isGlmFamily(family) ? glmTerms(family).observed : observedLoss(family);
  return family.parameters.length > 1 ? loss : { ...loss, hessian: [[call("abs", loss.hessian[0][0])]] };
});

/** The linear predictor of each parameter in the model that has only an intercept and the offset. */
function* nullModel({ rows, design, family, hasIntercept }: PathModel, context: Context): Task<number[]> {
  // Weights and counts that are not whole numbers do no harm to a fit that has no standard errors.
  const response = yield* checkResponse(rows, family, quiet(context));
  if (!hasIntercept && family.parameters.length === 1) return [0];
  const { offset } = design;
  if (isGlmFamily(family) && offset === undefined) return [linkOf(family.parameters[0].link, response.mean)];
  const designs = [{ ...constantDesign, offset }];
  const found = yield* estimate({ rows, family, designs, response }, {}, quiet(context));
  const [etas, { values }] = [[...found.workingCoefficients], coefficientsOf({ ...found, family })];
  for (const [k, parameter] of family.parameters.entries()) {
    if (k === 0 || Number.isFinite(linkOf(parameter.link, values[k]))) continue;
    // A constant that is infinite here may be finite further down the path, and no step leads back from infinity.
    const [total] = yield* sums(rows, [startingEta(parameter)], startVariables(response.mean));
    etas[k] = total / rows.count;
  }
  return hasIntercept ? etas : etas.with(0, 0);
}

/** Works on X'WX, from passes, where that pays or the rows are not in memory. Otherwise it works column by column. */
export function* pathProblem(model: PathModel, context: Context): Task<PathProblem> {
  const { rows, chunk, design, family, hasIntercept } = model;
  const [{ frame }, { offset }, width] = [rows, design, design.columns.length];
  const [loss, priorWeight] = [pathLoss(family), priorWeightOf(family)];
  const hasConstants = family.parameters.length > 1;
  if (hasConstants && width >= rows.count) {
    const cause = `With no more rows than columns, ${family.parameters[1].name} of the ${family.name} family has no estimate.`;
    throw new TildefitError("unsupported", `${cause} Use a family of one parameter.`);
  }
  const etas = yield* nullModel(model, context);
  const start = new Float64Array(width + etas.length - 1);
  start[0] = etas[0];
  start.set(etas.slice(1), width);
  const constant = etas.map((_, k) => ({ basis: constantBasis, offset: k === 0 ? offset : undefined }));
  const predictors = predictorsAt(constant, Float64Array.from(etas));
  const [weight, curvature] = yield* sums(rows, [priorWeight, loss.hessian[0][0]], { predictors });
  const isQuadratic = isGlmFamily(family) && glmTerms(family).isLinear;
  const thresh = threshFor(rows.count * width);
  const common = { start, weight, curvature: Math.abs(curvature) };

  if (chunk && !hasConstants && !paysForGram(rows.count, width)) {
    const columns = new HeldColumns(design, frame, chunk);
    yield* columns.standardise(evaluateRows([priorWeight], {}, frame, chunk)[0], hasIntercept);
    return {
      ...common,
      centres: columns.centres,
      scales: columns.scales,
      expandable: expandableByColumn(columns, loss, { frame, chunk, offset }, isQuadratic),
      thresh,
    };
  }

  checkLimit(
    context.limits,
    "modelColumns",
    width,
    chunk ? "model columns" : "columns for rows that are not in memory",
  );
  const { basis, gram, centres, scales } = yield* standardisedBasis(rows, design, priorWeight, hasIntercept);
  const problem = problemOf(rows, loss, [{ basis, offset }, ...constant.slice(1)]);
  // Without an offset every row starts with the same mean, and so the Hessian is near a multiple of Z'WZ.
  const isKnown = isQuadratic || (!hasConstants && offset === undefined);
  const hessian = isKnown ? gram?.map((entry) => entry * (curvature / weight)) : undefined;
  return {
    ...common,
    centres,
    scales,
    expandable: expandable(problem, { isQuadratic, hessian, mayBeIndefinite: hasConstants }),
    thresh: isQuadratic ? Math.min(thresh, GRAM_THRESH) : thresh,
  };
}
