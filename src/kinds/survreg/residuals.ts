import { valuesOf } from "../../design/design";
import type { Chunk } from "../../design/model-frame";
import { times } from "../../expr/algebra";
import { substitute, template } from "../../expr/substitute";
import { underCensoring } from "../../families/censored";
import { predictorOf } from "../../families/family";
import { logLikelihoodOf, lossOf } from "../../families/loss";
import { evaluateAt } from "../../fitted/at-estimate";
import { covarianceOf, variancesOf } from "../../fitted/coefficients";
import { checkCapable } from "../../fitted/conventions";
import { memoized } from "../../memo";
import { call, name, number, type Expr } from "../../parser/expr";
import type { SurvregFit } from "./estimate";
import { locationScale, survregDistributions } from "./family";

/** R's residuals of `survreg` that are one number for each row. */
export const survregResidualTypes = ["response", "deviance", "working", "ldcase", "ldresp", "ldshape"] as const;
export type SurvregResidualType = (typeof survregResidualTypes)[number];

/** Those that are several. */
export const survregMatrixTypes = ["dfbeta", "dfbetas", "matrix"] as const;
export type SurvregMatrixType = (typeof survregMatrixTypes)[number];

/** R's names for a row's log-likelihood, and for its derivatives in the linear predictor and the log of the scale. */
const DERIVATIVES = ["g", "dg", "ddg", "ds", "dds", "dsg"] as const;
type Name = (typeof DERIVATIVES)[number] | "scale" | "response" | "deviance" | "working";

/** The quantities of a row of weight 1, on the scale on which the model is linear. */
const formulasOf = memoized(({ dist, df, fixedScale, frame }: SurvregFit): Record<Name, Expr> => {
  const { errors, isLog } = survregDistributions[dist];
  const [eta, logScale] = [predictorOf(0), predictorOf(1)];
  const [linear, back] = (isLog ? ["log(x)", "exp(x)"] : ["x", "x"]).map((text) => (x: Expr) => template(text, { x }));
  // A fixed scale has derivatives too.
  const free = underCensoring(locationScale(dist, df)(), frame.censoring);
  const logLikelihood = substitute(logLikelihoodOf(free) as Expr, new Map([["weight", number(1)]]));
  const g = isLog ? template("logLikelihood + ifelse(.status == 1, log(y), 0)", { logLikelihood }) : logLikelihood;
  const { gradient, hessian } = lossOf(g, 2);
  const [[dg, ds], [[ddg], [dsg, dds]]] = [gradient, hessian];

  const scale = call("exp", logScale);
  const [from, to] = [name("y"), name(frame.censoring === "interval" ? ".upper" : "y")].map(linear);
  const middle = template(errors.centre ?? "(from + to) / 2", { from, to, scale });
  // An interval from a time of 0 is open below.
  const ends = { from, to, middle };
  const centre = template("ifelse(.status != 3, from, ifelse(from == -Inf, to, middle))", ends);
  const best = substitute(g, new Map([[eta.name, centre]]));
  const saturated = template("ifelse(.status == 1 | .status == 3 & from > -Inf, best, 0)", { best, from });
  const formulas = {
    ...{ g, dg, ddg, ds, dds, dsg, scale },
    response: call("-", back(centre), back(eta)),
    deviance: template("sign(dg) * sqrt(2 * pmax(saturated - g, 0))", { dg, saturated, g }),
    working: template("-dg / ddg", { dg, ddg }),
  };
  const fixed = new Map(fixedScale ? [[logScale.name, number(Math.log(fixedScale))]] : []);
  const entries = Object.entries(formulas).map(([key, formula]) => [key, substitute(formula, fixed)]);
  return Object.fromEntries(entries) as Record<Name, Expr>;
});

/** Each row's vector for the coefficients, from one number for its location and one for its scale; and that times V. */
function timesCovariance(fit: SurvregFit, chunk: Chunk, byPredictor: Expr[]): [Float64Array[], Float64Array[]] {
  checkCapable(fit, "sandwich", "The influence of a row");
  const factors = evaluateAt(fit, byPredictor, chunk);
  const vectors = fit.predictors.flatMap(({ design }, k) =>
    Array.from(valuesOf(design.columns, fit.frame, chunk), (column) => factors[k].map((x, row) => x * column[row])),
  );
  const covariance = covarianceOf(fit, fit.naiveCovariance ?? fit.covariance);
  const products = vectors.map((_, j) => {
    const total = new Float64Array(chunk.length);
    vectors.forEach((vector, k) => {
      const entry = covariance[j * vectors.length + k] || 0;
      for (let row = 0; row < total.length; row++) total[row] += entry * vector[row];
    });
    return total;
  });
  return [vectors, products];
}

/** The `ld` types are how far the likelihood moves with a row's weight, response or scale (Escobar and Meeker, 1992). */
export function survregResiduals(fit: SurvregFit, chunk: Chunk, type: SurvregResidualType): Float64Array {
  const formulas = formulasOf(fit);
  if (type === "response" || type === "deviance" || type === "working")
    return evaluateAt(fit, [formulas[type]], chunk)[0];
  const { dg, ddg, ds, dds, dsg, scale } = formulas;
  const slopes = { ldcase: [dg, ds], ldresp: [times(scale, ddg), times(scale, dsg)], ldshape: [dsg, dds] };
  const [vectors, products] = timesCovariance(fit, chunk, slopes[type]);
  return new Float64Array(chunk.length).map((_, row) =>
    vectors.reduce((sum, vector, j) => sum + vector[row] * products[j][row], 0),
  );
}

/** `dfbeta` is about how much each row moves each coefficient, and `dfbetas` that in standard errors. */
export function survregResidualColumns(
  fit: SurvregFit,
  chunk: Chunk,
  type: SurvregMatrixType,
): { names: readonly string[]; columns: Float64Array[] } {
  const formulas = formulasOf(fit);
  if (type === "matrix") {
    return {
      names: DERIVATIVES,
      columns: evaluateAt(
        fit,
        DERIVATIVES.map((key) => formulas[key]),
        chunk,
      ),
    };
  }
  const [, changes] = timesCovariance(fit, chunk, [formulas.dg, formulas.ds]);
  const units = variancesOf(fit, fit.covariance).map((variance) => (type === "dfbetas" ? Math.sqrt(variance) : 1));
  return { names: fit.coefficients.names, columns: changes.map((column, j) => column.map((x) => x / units[j])) };
}
