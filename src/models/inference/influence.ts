import type { Context, ContextOptions } from "../../context";
import type { MatrixColumn } from "../../data/column";
import { checkCapable } from "../../fitted/conventions";
import { checkGlm } from "../../inference/fitted-model";
import { coefficientChanges, influence, type Measure } from "../../inference/influence";
import { tableOf } from "../../inference/table";
import { unaliased, varianceInflation } from "../../inference/wald";
import type { Printed } from "../../report/printing";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import type { Model } from "../model";
import { checkedContext, printedMatrix } from "./support";

function measured(owner: string, model: Model, measure: Measure): Float64Array {
  checkedContext(owner, [model], {}, []);
  const fit = checkGlm(model.fit, `${owner}()`);
  return model.perRow(`${owner}()`, (chunk) => influence(fit, measure, chunk));
}

/** As in R, a row that was excluded as missing has no leverage, and moves no coefficient. */
function zeroIfExcluded(model: Model, values: Float64Array): Float64Array {
  if (values.length === model.nobs) return values;
  const fitted = model.perRow("influence", ({ length }) => new Float64Array(length));
  return values.map((value, row) => (Number.isNaN(fitted[row]) ? 0 : value));
}

/** Each row's leverage: the weight of its own response in its fitted value. */
export const hatvalues = (model: Model): Float64Array => zeroIfExcluded(model, measured("hatvalues", model, "hat"));

/** Residuals over their standard errors: by default deviance residuals. */
export function rstandard(model: Model, options: { readonly type?: "deviance" | "pearson" } = {}): Float64Array {
  checkedContext("rstandard", [model], options as ContextOptions, ["type"]);
  return measured(
    "rstandard",
    model,
    checkChoice("type", options.type ?? "deviance", ["deviance", "pearson"] as const),
  );
}

/** Residuals over their standard errors as estimated without their own row. */
export const rstudent = (model: Model): Float64Array => measured("rstudent", model, "studentized");

/** Cook's distance: how far leaving each row out moves all the coefficients. */
export const cooksDistance = (model: Model): Float64Array => measured("cooksDistance", model, "cook");

/** How far leaving each row out moves its own fitted value, in standard errors. */
export const dffits = (model: Model): Float64Array => measured("dffits", model, "dffits");

/** `dfbeta` or `dfbetas`, column by column. */
export function changeColumns(
  owner: "dfbeta" | "dfbetas",
  model: Model,
  context: Context,
): MatrixColumn & { columnNames: string[] } {
  const fit = checkGlm(model.fit, `${owner}()`);
  const chosen = unaliased(fit);
  context.allocate(fit.nobs * chosen.length);
  const changes = coefficientChanges(fit, chosen, owner === "dfbetas", model.training(`${owner}()`).chunk);
  const columns = changes.map((values) =>
    zeroIfExcluded(
      model,
      model.perRow(owner, () => values),
    ),
  );
  return {
    kind: "matrix",
    rowCount: columns[0]?.length ?? 0,
    columns,
    columnNames: chosen.map((j) => fit.coefficients.names[j]),
  };
}

function changes(owner: "dfbeta" | "dfbetas", model: Model, options: ContextOptions): Printed<LabelledMatrix> {
  const { rowCount, columns, columnNames } = changeColumns(owner, model, checkedContext(owner, [model], options, []));
  const values = Array.from({ length: rowCount }, (_, row) => columns.map((column) => column[row]));
  return printedMatrix({ columns: columnNames, values });
}

/** What each row adds to each coefficient: a matrix of as many rows as were fitted. */
export const dfbeta = (model: Model, options: ContextOptions = {}): Printed<LabelledMatrix> =>
  changes("dfbeta", model, options);

/** `dfbeta`, in standard errors. */
export const dfbetas = (model: Model, options: ContextOptions = {}): Printed<LabelledMatrix> =>
  changes("dfbetas", model, options);

/** How much the other terms inflate the variance of each. For a term of one column, `GVIF` is the usual factor. */
export function vif(model: Model, options: ContextOptions = {}): Printed<LabelledMatrix> {
  const context = checkedContext("vif", [model], options, []);
  checkCapable(model.fit, "terms", "vif()");
  const terms = varianceInflation(model.fit);
  if (model.fit.predictors.some(({ design }) => design.termLabels.length > 0 && !design.intercept))
    context.warn("inference", "Without an intercept, these factors also count the predictors' means.");
  return printedMatrix(
    tableOf(
      terms.map(({ term }) => term),
      [
        ["GVIF", terms.map(({ inflation }) => inflation)],
        ["Df", terms.map(({ df }) => df)],
        ["GVIF^(1/(2*Df))", terms.map(({ inflation, df }) => inflation ** (1 / (2 * df)))],
      ],
    ),
  );
}
