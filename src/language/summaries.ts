import { covarianceOf } from "../fitted/coefficients";
import { isCapable } from "../fitted/conventions";
import { coefficientTable } from "../inference/coefficient-tests";
import type { Model } from "../models/model";
import { toRows } from "../optim/objective";
import { parseExpression } from "../parser/parse";
import type { LabelledMatrix } from "../results";
import type { Arguments } from "./arguments";
import { rowValues } from "./fields";
import { integerValue, listValue, matrixValue, numberValue, printed, type Value } from "./value";

/** R's `coef(summary(m))`, which leaves out aliased columns. */
function estimatedCoefficients({ fit }: Model): LabelledMatrix {
  const { rows, columns, values } = coefficientTable(fit);
  const isEstimated = (_: unknown, row: number): boolean => !Number.isNaN(values[row][0]);
  return { rows: rows?.filter(isEstimated), columns, values: values.filter(isEstimated) };
}

/** The same model with its dispersion taken as known, if the call gives one. */
export function withDispersion(model: Model, args: Arguments): Model {
  if (!args.has("dispersion")) return model;
  const [{ fit, origin, goodness }, dispersion] = [model, args.number("dispersion")];
  if (!(model.modelKind.classes.includes("glm") && !fit.random && dispersion > 0))
    args.refuse("dispersion", "a positive number, for a GLM");
  return model.modelKind.model({
    kind: model.modelKind,
    request: model.request,
    fit: { ...fit, dispersion, family: { ...fit.family, estimatesDispersion: false } },
    origin,
    goodness,
  });
}

/** R's `summary` of a model: its text, and the fields that `$` reads. A host gets the table and the figures. */
export function modelSummary(
  given: Model,
  args: Arguments,
  ownFields = args.session.scriptKind(given.kind).summaryFields,
): Value {
  const model = withDispersion(given, args);
  const { fit } = model;
  const isLinear = fit.conventions.sumsOfSquares;
  const covariance = (scale: number) => (): Value => {
    const columns = fit.coefficients.names;
    const values = toRows(covarianceOf(fit, fit.covariance), columns.length);
    const kept = <T>(entries: readonly T[]): T[] => entries.filter((_, j) => !Number.isNaN(fit.coefficients.values[j]));
    return matrixValue({
      rows: kept(columns),
      columns: kept(columns),
      values: kept(values).map((row) => kept(row).map((entry) => entry * scale)),
    });
  };
  const figures = {
    call: () => ({ kind: "code", expr: parseExpression(fit.call) }) as const,
    coefficients: () => matrixValue(estimatedCoefficients(model)),
    df: integerValue([fit.rank, fit.dfResidual, fit.coefficients.values.length]),
    deviance: () => numberValue(model.deviance),
    aic: () => numberValue(model.aic),
    "df.residual": integerValue(fit.dfResidual),
    iter: integerValue(model.iterations),
    ...ownFields?.(model),
  };
  const fields = listValue({
    ...figures,
    ...(isCapable(fit, "glm") && {
      [isLinear ? "residuals" : "deviance.resid"]: () =>
        rowValues(model, model.residuals({ type: isLinear ? "pearson" : undefined })),
    }),
    family: { kind: "family", family: fit.family },
    "cov.unscaled": covariance(1),
    "cov.scaled": covariance(fit.dispersion),
  });
  return printed(fields, () => model.summary(), { plain: listValue(figures) });
}
