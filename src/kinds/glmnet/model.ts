import type { Data } from "../../data/convert";
import { TildefitError } from "../../errors";
import type { Goodness } from "../../estimate/goodness";
import { degreesOfFreedom } from "../../estimate/path";
import type { Prediction } from "../../fitted/predict";
import { Model, type Glance } from "../../models/model";
import type { PredictOptions, WithUncertainty } from "../../models/predicting";
import { copyOfData, type LabelledMatrix } from "../../results";
import { isOptions } from "../../suggest";
import {
  coefficientsAt,
  columnsOfPath,
  estimateAt,
  lambdaOf,
  solutionAt,
  type CrossValidation,
  type Lambda,
  type PathFit,
} from "./path-fit";

/** One λ of a path. */
export interface PathRow {
  readonly lambda: number;
  /** The columns in the model, the intercept aside. */
  readonly df: number;
  /** The share of the null deviance that it explains. */
  readonly devRatio: number;
}

/** The options of a penalised fit's `predict`. */
export interface PathPredictOptions extends PredictOptions {
  /** The default is the model's own `s`. */
  readonly s?: Lambda;
}

/** A path of penalised fits. Its `coefficients`, `tidy`, `fitted` and saved predictions are those at one λ, which is `s`. */
export class GlmnetModel extends Model<PathFit> {
  /** The last λ of the path, or after cross-validation `lambda1se`, unless `at` chose another. */
  get s(): number {
    return this.fit.s;
  }

  get path(): PathRow[] {
    const { design } = this.fit.predictors[0];
    return this.fit.path.solutions.map((solution) => ({
      lambda: solution.lambda,
      df: degreesOfFreedom(solution, design),
      devRatio: solution.devRatio,
    }));
  }

  /** Only `cvGlmnet` gives this. */
  get crossValidation(): CrossValidation | undefined {
    return copyOfData(this.fit.crossValidation);
  }

  /** @internal */
  override get goodness(): Goodness {
    return { logLik: NaN, df: NaN, nullDeviance: this.fit.path.nullDeviance, dfNull: NaN };
  }

  override get logLik(): number {
    throw new TildefitError(
      "unsupported",
      "A penalised fit does not maximise the likelihood, and so has no logLik, AIC or BIC. Compare fits by cross-validation.",
    );
  }

  /** The same model at another λ. Between two of the path's, its coefficients are interpolated. */
  at(s: Lambda): GlmnetModel {
    const { fit: old, modelKind: kind, request, origin } = this;
    const fit = { ...old, ...estimateAt(columnsOfPath(old), old.path, lambdaOf(old, s), old.nobs) };
    return new GlmnetModel({ kind, fit, request, origin });
  }

  /** A row for each coefficient, and a column for each λ of the path. */
  coefficientPath(): LabelledMatrix {
    const { coefficients, path } = this.fit;
    const columns = path.solutions.map((solution) => coefficientsAt(columnsOfPath(this.fit), solution));
    const values = coefficients.names.map((_, j) => columns.map((column) => column[j]));
    return { rows: [...coefficients.names], columns: columns.map((_, k) => `s${k}`), values };
  }

  override glance(): Glance & { readonly lambda: number; readonly devRatio: number } {
    const { nobs, deviance, converged, fit } = this;
    const { lambda, devRatio } = solutionAt(fit.path, fit.s);
    const lacking = { logLik: NaN, aic: NaN, bic: NaN, dfResidual: NaN, dfNull: NaN, dispersion: NaN };
    return { nobs, lambda, devRatio, deviance, nullDeviance: fit.path.nullDeviance, ...lacking, converged };
  }

  override predict(data: Data | undefined, options: WithUncertainty): never;
  override predict(data?: Data, options?: PathPredictOptions): Float64Array;
  override predict(data?: Data, options: PathPredictOptions = {}): Float64Array | Prediction {
    if (!isOptions(options) || !("s" in options)) return super.predict(data, options);
    const { s, ...others } = options as PathPredictOptions;
    return this.at(s ?? this.s).predict(data, others);
  }
}
