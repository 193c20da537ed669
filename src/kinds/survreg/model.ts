import type { ResidualType } from "../../fitted/residuals";
import { Model } from "../../models/model";
import type { LabelledMatrix } from "../../results";
import { checkChoice, checkOptions } from "../../suggest";
import type { SurvregFit } from "./estimate";
import {
  survregMatrixTypes,
  survregResidualColumns,
  survregResiduals,
  survregResidualTypes,
  type SurvregMatrixType,
  type SurvregResidualType,
} from "./residuals";

/** A parametric survival model. Its `coefficients` end in the log of each scale that was estimated. */
export class SurvregModel extends Model<SurvregFit> {
  /** The scale, or that of each stratum. For the Weibull it is 1 over the shape. */
  get scale(): number[] {
    const { fixedScale, coefficients, predictors } = this.fit;
    return fixedScale ? [fixedScale] : coefficients.values.slice(predictors[0].names.length).map(Math.exp);
  }

  /** Of the model with only an intercept, any offset, and the scales. */
  get nullLogLik(): number {
    return this.fit.nullLogLik;
  }

  /** As in R, the default is `"response"`, and weights play no part. */
  override residuals(
    options:
      | ResidualType
      | SurvregResidualType
      | { readonly type?: ResidualType | SurvregResidualType; readonly seed?: number } = {},
  ): Float64Array {
    if (typeof options !== "string") checkOptions("residuals", options, ["type", "seed"]);
    const { type = "response", seed } = typeof options === "string" ? { type: options } : options;
    const checked = checkChoice("type", type, [...survregResidualTypes, "quantile"] as const);
    if (checked === "quantile") return super.residuals({ type: checked, seed });
    return this.perRow("residuals", (chunk) => survregResiduals(this.fit, chunk, checked));
  }

  /** R's residuals that have several columns. */
  residualMatrix(type: SurvregMatrixType): LabelledMatrix {
    const checked = checkChoice("type", type, survregMatrixTypes);
    const { names, columns } = survregResidualColumns(this.fit, this.training("residuals").chunk, checked);
    const padded = columns.map((column) => this.perRow("residuals", () => column));
    return { columns: [...names], values: Array.from(padded[0], (_, row) => padded.map((column) => column[row])) };
  }
}
