import { coefficientTable } from "../../inference/coefficient-tests";
import { LEGEND, printCoefficients } from "../../report/coefficients";
import { printGrid } from "../../report/layout";
import { printMatrix } from "../../report/matrices";
import { callOf, missingLines, SUMMARY_DIGITS, warningLines } from "../../report/model-summary";
import { formatNumber, formatNumbers } from "../../report/numbers";
import { counted, escaped } from "../../report/text";
import { componentNames, entriesOf, hasConcomitant, parametersOf, priorErrors, type Entry } from "./estimates";
import { componentName } from "./family";
import { groupCount } from "./groups";
import type { MixtureFit } from "./mixture-fit";

const METHODS = new Map([
  ["em", "EM and Newton"],
  ["newton", "Newton"],
  ["own", "Newton"],
  ["bfgs", "BFGS"],
  ["nelder-mead", "Nelder-Mead"],
]);

function likelihoodLines(fit: MixtureFit): string[] {
  const { selection } = fit.mixture;
  const { logLik, df, aic, bic } = selection.find(({ k }) => k === fit.family.components.length) ?? selection[0];
  const groups = fit.family.isGrouped ? ` in ${counted(groupCount(fit.frame), "group")}` : "";
  return [
    `Log-likelihood: ${formatNumber(logLik, 8)} on ${df} Df, from ${counted(fit.nobs, "observation")}${groups}`,
    ...missingLines(fit),
    `AIC: ${formatNumber(aic)}    BIC: ${formatNumber(bic)}`,
  ];
}

function selectionLines({ mixture: { selection }, family }: MixtureFit): string[] {
  if (selection.length < 2) return [];
  const cells = (["k", "df", "logLik", "aic", "bic"] as const).map((key) =>
    formatNumbers(selection.map((row) => row[key])),
  );
  const chosen = selection.map(({ k }) => (k === family.components.length ? "<" : " "));
  const grid = {
    rows: selection.map(() => ""),
    columns: ["k", "Df", "logLik", "AIC", "BIC", ""],
    cells: [...cells, chosen],
  };
  return ["", "Number of components, chosen by BIC:", printGrid(grid)];
}

function maximaLines({ mixture: { maxima } }: MixtureFit): string[] {
  const others = maxima.slice(1);
  if (others.length === 0) return [];
  const list = (values: readonly number[]): string => values.map((x) => formatNumber(x, SUMMARY_DIGITS)).join(", ");
  const cells = [
    formatNumbers(
      others.map(({ logLik }) => logLik),
      8,
    ),
    others.map(({ prior }) => list(prior)),
    others.map(({ means }) => list(means)),
    others.map(({ spurious }) => (spurious ? "(a spike on a few rows)" : "")),
  ];
  const grid = { rows: others.map(() => ""), columns: ["logLik", "prior", "means", ""], cells, left: true };
  return ["", "Other local maxima:", printGrid(grid)];
}

/** A mixture in brief, as `print` shows it. */
export function printMixture(fit: MixtureFit): string {
  const { rows = [], columns, values } = parametersOf(fit);
  const table = { rows: ["prior", ...rows], columns, values: [[...fit.mixture.maxima[0].prior], ...values] };
  return [
    ...["", `Call:  ${callOf(fit)}`, "", printMatrix(table, SUMMARY_DIGITS), ""],
    ...[...likelihoodLines(fit), ...selectionLines(fit), ...maximaLines(fit)],
  ].join("\n");
}

/** A mixture with the standard errors of all its parameters. A scale cannot be zero, so it has no test. */
export function summarizeMixture(fit: MixtureFit): string {
  const { components } = fit.family;
  const { columns, values } = coefficientTable(fit);
  let hasStars = false;
  const tests = (entries: readonly Entry[]): string[] => {
    hasStars ||= entries.some(({ index }) => values[index][3] < 0.1);
    const table = { rows: entries.map(({ name }) => name), columns, values: entries.map(({ index }) => values[index]) };
    return entries.length > 0 ? [printCoefficients(table, { digits: SUMMARY_DIGITS, legend: false })] : [];
  };
  const figure = (x: number): string => formatNumber(x, SUMMARY_DIGITS);
  const blocks = components.flatMap(({ family, indices: [first, ...others] }, j) => [
    `${componentName(j)}: ${escaped(family.name)}, ${family.parameters[0].link.name} link`,
    ...tests(entriesOf(fit, first)),
    ...others.flatMap((u) => {
      if (!fit.predictors[u].natural) return tests(entriesOf(fit, u));
      const [{ name, index }] = entriesOf(fit, u);
      const note = fit.family.parameters[u].owners.length > 1 ? ", shared" : "";
      return `${escaped(name)}: ${figure(values[index][0])} (standard error ${figure(values[index][1])}${note})`;
    }),
    "",
  ]);
  if (fit.family.common !== undefined)
    blocks.push("Shared by all components:", ...tests(entriesOf(fit, fit.family.common)), "");

  const [{ prior }] = fit.mixture.maxima;
  const rows = componentNames(fit.family);
  const weights = hasConcomitant(fit)
    ? [
        ...components.flatMap(({ odds }, j) =>
          odds === undefined ? [] : [`Log-odds of ${rows[j]} against ${rows[0]}:`, ...tests(entriesOf(fit, odds)), ""],
        ),
        `Mean mixing weights: ${prior.map(figure).join(", ")}`,
      ]
    : [
        "Mixing weights:",
        printMatrix(
          { rows, columns: columns.slice(0, 2), values: priorErrors(fit).map((error, j) => [prior[j], error]) },
          SUMMARY_DIGITS,
        ),
      ];
  return [
    ...["", "Call:", callOf(fit), "", ...blocks, ...weights, ...(hasStars ? [LEGEND] : []), ""],
    ...[...likelihoodLines(fit), ...selectionLines(fit), ...maximaLines(fit), ""],
    ...[`Number of ${METHODS.get(fit.method)} iterations: ${fit.iterations}`, "", ...warningLines(fit)],
  ].join("\n");
}
