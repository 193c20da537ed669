import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { template } from "../../expr/substitute";
import { evaluateAt } from "../../fitted/at-estimate";
import type { Fit } from "../../fitted/fit";
import { residualOf, type ResidualType } from "../../fitted/residuals";
import { coefficientTable } from "../../inference/coefficient-tests";
import { falls, fRatios, fTails, tableOf } from "../../inference/table";
import { modelLines } from "../../models/inference/comparison";
import { testTable, type TestTable } from "../../models/inference/support";
import type { ModelKind } from "../../models/kind";
import { Model } from "../../models/model";
import { fitTyped, runOnSource, type DataSource } from "../../models/typed-call";
import { printCoefficients } from "../../report/coefficients";
import {
  missingLines,
  printDescription,
  rounded,
  summarizeDescription,
  type ModelDescription,
} from "../../report/model-summary";
import { printNamed } from "../../report/vectors";
import { runSync } from "../../task";
import { mleKind, type MleOptions } from "../mle";
import type { WrittenSettings } from "../mle/written";
import { fitCurve } from "./estimate";

/** The options of `nls`. Its parameters are declared as those of `mle` are, but `start` may be left out. */
export interface NlsOptions<Source = Data>
  extends Omit<MleOptions<Source>, "start">, Partial<Pick<MleOptions, "start">> {}

/** A curve that was fitted by least squares. */
export class NlsModel extends Model {
  /** The residual standard error. */
  get sigma(): number {
    return Math.sqrt(this.fit.dispersion);
  }

  /** As in R, the default is `"response"`, and Pearson residuals are in units of `sigma`. */
  override residuals(options: ResidualType | { readonly type?: ResidualType } = {}): Float64Array {
    if ((typeof options === "string" ? options : options?.type) !== "pearson") return super.residuals(options);
    const residual = template("residual * sqrt(weight) / sigma", { residual: residualOf(this.fit), sigma: this.sigma });
    return this.perRow("residuals", (chunk) => evaluateAt(this.fit, [residual], chunk)[0]);
  }
}

/** The F test of each curve against the one before it, on the residual variance of the larger. */
function varianceTable(models: readonly NlsModel[]): TestTable {
  const [dfResiduals, squares] = [models.map(({ fit }) => fit.dfResidual), models.map(({ deviance }) => deviance)];
  const [dfs, explained] = [falls(dfResiduals), falls(squares)];
  const larger = (row: number): Fit => models[dfs[row] < 0 ? row - 1 : row].fit;
  const ratios = fRatios(explained, dfs, (row) => larger(row).dispersion);
  const table = tableOf(undefined, [
    ["Res.Df", dfResiduals],
    ["Res.Sum Sq", squares],
    ["Df", dfs],
    ["Sum Sq", explained],
    ["F value", ratios],
    ["Pr(>F)", fTails(ratios, dfs, (row) => larger(row).dfResidual)],
  ]);
  return testTable(["Analysis of Variance Table\n", modelLines(models)], table);
}

const describe = ({ fit, sigma }: NlsModel, table: string): ModelDescription => ({
  title: "Nonlinear least squares",
  tables: [["Parameters", table]],
  statistics: [
    `Residual standard error: ${rounded(sigma)} on ${fit.dfResidual} degrees of freedom`,
    ...missingLines(fit),
  ],
});

/** R's `nls`. */
export const nlsKind: ModelKind<"nls", WrittenSettings, NlsModel> = {
  name: "nls",
  classes: ["nls"],
  options: { ...mleKind.options, maxit: { ...mleKind.options.maxit, rName: "maxiter" } },
  isArithmetic: true,
  without: mleKind.without,
  conventions: { ...mleKind.conventions, noun: "a nonlinear least-squares fit", waldTestIsF: true, coeftestIsT: true },
  fit: fitCurve,
  model: (fitted) => new NlsModel(fitted),
  print: (model) => printDescription(model.fit, describe(model, printNamed(model.fit.coefficients))),
  summary: (model) => summarizeDescription(model.fit, describe(model, printCoefficients(coefficientTable(model.fit)))),
  compare: varianceTable,
};

/** Fits a curve by least squares: `nls("y ~ a * exp(-k * x)", { data, start: { a: 1, k: 1 } })`. */
export function nls(formula: FormulaLike, options: NlsOptions): NlsModel {
  return runSync(fitTyped(nlsKind, formula, options));
}

/** `nls`, for streams and databases too. */
export function nlsAsync(formula: FormulaLike, options: NlsOptions<DataSource>): Promise<NlsModel> {
  return runOnSource(fitTyped(nlsKind, formula, options));
}
