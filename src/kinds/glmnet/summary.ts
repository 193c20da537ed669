import type { Path } from "../../estimate/path";
import { printGrid } from "../../report/layout";
import { printMatrix } from "../../report/matrices";
import {
  missingLines,
  printDescription,
  rounded,
  summarizeDescription,
  SUMMARY_DIGITS,
  type ModelDescription,
} from "../../report/model-summary";
import { formatNumber } from "../../report/numbers";
import { counted, wrapped } from "../../report/text";
import type { GlmnetModel } from "./model";
import type { CrossValidation } from "./path-fit";

const ENDINGS: Record<NonNullable<Path["ending"]>, string> = {
  saturated: "it explains over 99.9% of the deviance",
  levelled: "smaller penalties explain no more",
  dfmax: "more than dfmax columns are in the model",
  "no-convergence": "the next fit did not converge",
};

function pathTable({ path }: GlmnetModel): string {
  const cells = [
    path.map(({ df }) => String(df)),
    path.map(({ devRatio }) => (100 * Math.max(0, devRatio)).toFixed(2)),
    path.map(({ lambda }) => formatNumber(lambda, SUMMARY_DIGITS)),
  ];
  return printGrid({ rows: path.map((_, k) => String(k + 1)), columns: ["Df", "%Dev", "Lambda"], cells });
}

function choicesTable({ path }: GlmnetModel, { cvm, cvsd, lambdaMin, lambda1se }: CrossValidation): string {
  const values = [lambdaMin, lambda1se].map((lambda) => {
    const k = path.findIndex((row) => row.lambda === lambda);
    return [lambda, k + 1, cvm[k], cvsd[k], path[k].df];
  });
  return printMatrix(
    { rows: ["min", "1se"], columns: ["Lambda", "Index", "Measure", "SE", "Nonzero"], values },
    SUMMARY_DIGITS,
  );
}

function describe(model: GlmnetModel): ModelDescription {
  const { alpha, family, path, crossValidation, nobs } = model.fit;
  const penalty = alpha === 1 ? "Lasso" : alpha === 0 ? "Ridge" : `Elastic net (alpha = ${formatNumber(alpha)})`;
  return {
    title: `${penalty} path, ${family.name} family`,
    tables: [
      crossValidation
        ? [`Cross-validated ${crossValidation.name}`, choicesTable(model, crossValidation)]
        : ["Path", pathTable(model)],
    ],
    statistics: [
      `${counted(path.solutions.length, "value")} of lambda, from ${counted(nobs, "observation")}`,
      ...missingLines(model.fit),
      ...(path.ending ? [`The path ends early, since ${ENDINGS[path.ending]}.`] : []),
    ],
  };
}

export const printPath = (model: GlmnetModel): string => printDescription(model.fit, describe(model));

/** The same, with the coefficients that are not zero at the model's own λ. */
export function summarizePath(model: GlmnetModel): string {
  const [{ fit }, { title, tables, statistics }] = [model, describe(model)];
  const { names, values } = fit.coefficients;
  const kept = [...names.keys()].filter((j) => values[j] !== 0);
  const estimates = { rows: kept.map((j) => names[j]), columns: ["Estimate"], values: kept.map((j) => [values[j]]) };
  const zeros = names.length - kept.length;
  const heading = `Coefficients at lambda = ${rounded(fit.s)} (${zeros} more ${zeros === 1 ? "is" : "are"} zero)`;
  return summarizeDescription(fit, {
    title,
    tables: [...tables, [heading, printMatrix(estimates, SUMMARY_DIGITS)]],
    statistics: [...statistics, wrapped(`There are no standard errors. ${fit.conventions.withoutErrors}`)],
  });
}
