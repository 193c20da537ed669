import type { FirstStage, InstrumentTest } from "../../inference/absorbed/instrument-tests";
import { coefficientTable } from "../../inference/coefficient-tests";
import { twoSidedP } from "../../numeric/distributions";
import { printCoefficients } from "../../report/coefficients";
import {
  likelihoodStatistics,
  missingLines,
  printDescription,
  rounded,
  summarizeDescription,
  warningLines,
  type ModelDescription,
} from "../../report/model-summary";
import { formatNumber } from "../../report/numbers";
import { counted, wrapped } from "../../report/text";
import type { LabelledMatrix } from "../../results";
import type { AbsorbedDetails, LevelCount } from "./fit";
import type { AbsorbedModel } from "./model";

const listed = (counts: readonly LevelCount[], noun: string): string =>
  counts.map(({ label, count }) => `${label} (${counted(count, noun)})`).join(", ");

/** Tests under the names and headings of `ivreg`'s summary. */
export function diagnosticTable(tests: readonly InstrumentTest[]): LabelledMatrix {
  const isOne = tests.every(({ term }) => term === undefined || term === tests[0].term);
  const names = { "first-stage F": "Weak instruments", "first-stage Wald": "Weak instruments, robust" };
  return {
    rows: tests.map(
      ({ test, term }) => (test in names ? Reflect.get(names, test) : test) + (term && !isOne ? ` (${term})` : ""),
    ),
    columns: ["df1", "df2", "statistic", "p-value"],
    values: tests.map(({ df1, df2 = NaN, statistic, pValue }) => [df1, df2, statistic, pValue]),
  };
}

/** Under a plain covariance the first stage's Wald test is its F test. */
export const shownTests = ({ tests, vcov }: AbsorbedDetails): InstrumentTest[] =>
  tests.filter(({ test }) => vcov !== "iid" || test !== "first-stage Wald");

export function firstStageTable({ names, estimates, stdErrors, df }: FirstStage): LabelledMatrix {
  const ratios = estimates.map((estimate, j) => estimate / stdErrors[j]);
  return {
    rows: names,
    columns: ["Estimate", "Std. Error", "t value", "Pr(>|t|)"],
    values: ratios.map((ratio, j) => [estimates[j], stdErrors[j], ratio, twoSidedP(ratio, df)]),
  };
}

function testLine({ test, term, statistic, df1, df2, pValue }: InstrumentTest): string {
  const df = df2 === undefined ? df1 : `${df1} and ${df2}`;
  const title = test[0].toUpperCase() + test.slice(1) + (term ? `, ${term}` : "");
  return `${title}: ${rounded(statistic)} on ${df} DF,  p-value: ${formatNumber(pValue, 4)}`;
}

function fitLines(model: AbsorbedModel): string[] {
  const { fit, goodness } = model;
  const line = (figures: Record<string, number>): string =>
    Object.entries(figures)
      .flatMap(([label, value]) => (Number.isNaN(value) ? [] : `${label}: ${rounded(value)}`))
      .join("    ");
  if (!Number.isNaN(fit.details.withinSquares)) {
    return [
      `Residual standard error: ${rounded(Math.sqrt(fit.dispersion))} on ${fit.dfResidual} degrees of freedom`,
      line({ "R-squared": model.r2(), Adjusted: model.r2("ar2"), Within: model.r2("wr2") }),
    ];
  }
  const figures = line({
    "Pseudo R-squared": model.r2("pr2"),
    Dispersion: fit.family.estimatesDispersion ? fit.dispersion : NaN,
  });
  return [
    `Residual deviance: ${rounded(model.deviance)} on ${fit.dfResidual} degrees of freedom`,
    ...(Number.isNaN(goodness.logLik) ? [] : likelihoodStatistics({ ...fit, missing: 0 }, goodness)),
    figures,
  ];
}

/** As in fixest, `print` shows the whole table. */
export function describeAbsorbed(model: AbsorbedModel): ModelDescription {
  const { family, details, nobs, coefficients } = model.fit;
  const { absorbed, dropped, vcov, clusters, tests, withinSquares } = details;
  const glm = `Generalised linear model: ${family.name} family, ${family.parameters[0].link.name} link`;
  const errors = {
    given: "from the covariance given",
    iid: "IID",
    hetero: "heteroskedasticity-robust",
    cluster: `clustered by ${listed(clusters, "cluster")}`,
  };
  return {
    title: Number.isNaN(withinSquares) ? glm : tests.length > 0 ? "Two-stage least squares" : "Least squares",
    tables: coefficients.names.length > 0 ? [["Coefficients", printCoefficients(coefficientTable(model.fit))]] : [],
    statistics: [
      `Observations: ${nobs}`,
      ...missingLines(model.fit),
      ...(dropped.singletons > 0 ? [`  (${counted(dropped.singletons, "singleton")} deleted)`] : []),
      ...(dropped.perfect > 0 ? [`  (${counted(dropped.perfect, "observation")} deleted as fitted perfectly)`] : []),
      ...(absorbed.length > 0 ? [`Absorbed: ${listed(absorbed, "level")}`] : []),
      ...absorbed.flatMap(({ label, sets }) =>
        sets ? `  (${absorbed[0].label} and ${label} form ${sets} sets that no row connects)` : [],
      ),
      `Standard errors: ${errors[vcov]}`,
      ...fitLines(model),
      ...shownTests(details).map(testLine),
    ],
  };
}

/** The covariance and the absorbed factors, under the labels of R's modelsummary. */
export function tableLines({ fit: { details } }: AbsorbedModel): Map<string, string> {
  const by = `by: ${details.clusters.map(({ label }) => label).join(" & ")}`;
  const errors = { given: "Custom", iid: "IID", hetero: "Robust", cluster: by };
  const absorbed = details.absorbed.map(({ label }) => [`FE: ${label}`, "X"] as const);
  return new Map([["Std.Errors", errors[details.vcov]], ...absorbed]);
}

export function summarizeAbsorbed(model: AbsorbedModel): string {
  const [{ fit }, description] = [model, describeAbsorbed(model)];
  const aliased = fit.warnings.filter(({ code }) => code === "aliased").map(({ message }) => wrapped(message));
  const full = { ...description, statistics: [...description.statistics, ...aliased] };
  if (Number.isNaN(fit.details.withinSquares)) return summarizeDescription(fit, full);
  return [printDescription(fit, full), "", ...warningLines(fit)].join("\n");
}
