import { quiet, type Context } from "../../context";
import type { Formula } from "../../design/formula";
import type { Design, ModelColumn } from "../../design/model-frame";
import { splitStrata } from "../../design/strata";
import { TildefitError } from "../../errors";
import { maximiseFamily } from "../../estimate/family";
import { fitFamily } from "../../estimate/fit-family";
import { fold } from "../../expr/substitute";
import { informativeRows } from "../../fitted/at-estimate";
import type { Fit, ResponseSummary } from "../../fitted/fit";
import { clusteredMeat } from "../../inference/clustered";
import { scoreProducts, withSandwich } from "../../inference/robust";
import { constantDesign } from "../../likelihood/basis";
import type { Rows } from "../../likelihood/pass";
import { controlOf, type QuadratureOptions, type SolverOptions } from "../../models/options";
import { fitRequest, specOf, type Fitted, type ModelRequest } from "../../models/request";
import { isCall, number, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import { slotOf, splitCluster, type RobustSettings } from "../survfit/request";
import { locationScale, survregDistributions, type SurvregDistribution } from "./family";

/** The options of `survreg` beside those that choose the rows. */
export interface SurvregSettings extends SolverOptions, QuadratureOptions {
  /** The default is `"weibull"`. With `"gaussian"` and left censoring it is Tobit's model. */
  readonly dist?: SurvregDistribution;
  /** Fixes the scale. The default, 0, estimates it. */
  readonly scale?: number;
  /** The degrees of freedom of `"t"`. The default is 4. */
  readonly df?: number;
}

/** An accelerated failure time model. The logs of its scales follow its coefficients, unless the scale is fixed. */
export interface SurvregFit extends Fit {
  readonly dist: SurvregDistribution;
  /** Of Student's t. */
  readonly df: number;
  readonly fixedScale?: number;
  /** The names of the strata, if there are any. */
  readonly strata?: readonly string[];
  /** Of the model with only an intercept, any offset, and the scales. */
  readonly nullLogLik: number;
}

const refuse = (message: string): TildefitError => new TildefitError("bad-argument", message);

/** The scale's design with a column for each stratum, as R reports it. Refits keep the frame's, which has an intercept. */
function scaleDesign(design: Design, slot: number | undefined, strata?: readonly string[]): Design {
  if (!strata) return { ...design, columns: [{ ...design.columns[0], name: "Log(scale)" }] };
  const columns = strata.map((level, cell): ModelColumn => {
    return {
      name: `Log(scale[${level}])`,
      term: 1,
      numbers: [],
      factors: [slot as number],
      cells: [cell],
      weights: [1],
    };
  });
  return { ...design, columns, intercept: false };
}

/** The right-hand sides of the location and of the scale. */
export function sidesOfSurvreg({ right }: Formula): [location: Expr, scale: Expr | undefined] {
  const { right: rest, strata } = splitStrata(splitCluster(right, {}).right);
  fold(rest, (expr) => {
    if (isCall(expr, "strata")) {
      const message = "In survreg(), strata() must be a term by itself. It gives each stratum a scale.";
      throw new TildefitError("bad-formula", message, { at: expr.at });
    }
  });
  return [rest, strata];
}

/** As in R, the sandwich has no correction for the number of rows or of clusters. */
function* withRobustErrors(fit: Fit, rows: Rows, slot: number | undefined, context: Context): Task<Fit> {
  if (slot === undefined) return withSandwich(fit, yield* scoreProducts(fit, informativeRows(fit, rows)));
  const { meat } = yield* clusteredMeat(fit, rows, [{ slot, ways: 1 }], { type: "HC0", cadjust: false }, context);
  return withSandwich(fit, meat);
}

export function fitSurvreg(
  request: ModelRequest<SurvregSettings & RobustSettings>,
  outer: Context,
): Task<Fitted<SurvregFit>> {
  const { dist = "weibull", scale, df = 4 } = request.settings;
  const own = survregDistributions[dist].scale;
  if (request.settings.df && dist !== "t") throw refuse(`The distribution "${dist}" has no degrees of freedom.`);
  if (own && scale && scale !== own)
    throw refuse(`The distribution "${dist}" has the scale ${own}. Use "weibull" for another.`);
  const fixedScale = own ?? (scale || undefined);
  const [location, stratum] = sidesOfSurvreg(request.formula);
  if (stratum && fixedScale)
    throw refuse("strata() gives each stratum a scale of its own, so the scale cannot be fixed.");
  const family = locationScale(dist, df)({ scale: fixedScale });
  const sides = fixedScale ? [location] : [location, stratum ?? number(1)];
  const { clusters } = splitCluster(request.formula.right, request.settings);
  const { robust = clusters !== undefined } = request.settings;
  const groups = clusters && [clusters];
  const spec = specOf(request, family.support.name, {
    sides,
    groups,
    allowsCensoring: true,
    allowsRandomEffects: "in memory",
  });

  return fitRequest(request, spec, outer, function* (training, labels, context) {
    const { rows, prepared } = training;
    if (!rows.frame.censoring) {
      const message = "survreg() needs a response such as Surv(time, status).";
      throw new TildefitError("bad-response", message, { at: request.formula.response?.at });
    }
    const [first, second] = prepared.designs;
    const slot = second?.columns[1]?.factors[0];
    const strata = stratum && rows.frame.factors[slot].levels;
    const scales = second ? [scaleDesign(second, slot, strata)] : [];
    const model = { designs: [first, ...scales], prefixes: ["", ""] };
    const naive = yield* fitFamily(training, family, controlOf(request.settings), labels, context, model);
    const fit = robust ? yield* withRobustErrors(naive, rows, slotOf(rows.frame, clusters), context) : naive;

    const response = fit.response as ResponseSummary;
    const designs = [{ ...constantDesign, offset: first.offset }, ...scales];
    const { value } = yield* maximiseFamily({ rows, family: fit.family, designs, response }, {}, quiet(context));
    return { ...fit, dist, df, fixedScale, strata, nullLogLik: -value };
  });
}
