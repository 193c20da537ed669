import type { Fit, RandomEffects } from "../fitted/fit";
import { isLinearMixed, randomEffectsOf } from "../fitted/random-effects";
import { coefficientTable } from "../inference/coefficient-tests";
import {
  constantsOf,
  namedTerms,
  sdOrCorrelation,
  termsByGroup,
  varianceParametersOf,
} from "../inference/mixed/components";
import { printCoefficients } from "./coefficients";
import { printGrid, printLabelled } from "./layout";
import {
  likelihoodStatistics,
  printDescription,
  summarizeDescription,
  SUMMARY_DIGITS,
  type ModelDescription,
} from "./model-summary";
import { formatNumber, formatNumbers } from "./numbers";
import { escaped, padded } from "./text";

/** lme4's table of the random terms' standard deviations and correlations, perhaps with their variances. */
export function printVariances(fit: Fit, withVariances: boolean, digits: number): string {
  const parameters = varianceParametersOf(fit);
  const lines = parameters.filter(({ row, column }) => row === column);
  const correlations = Array.from({ length: Math.max(...lines.map(({ row }) => row)) }, (_, c) =>
    lines.map(({ term, row }) =>
      term && c < row ? sdOrCorrelation(term, row, c).toFixed(Math.max(2, digits - 2)) : "",
    ),
  );
  const figures = (key: "covariance" | "estimate"): string[] =>
    formatNumbers(
      lines.map((line) => line[key]),
      digits,
    );
  return printGrid({
    rows: lines.map(() => ""),
    columns: [
      "Groups",
      "Name",
      ...(withVariances ? ["Variance"] : []),
      "Std.Dev.",
      ...correlations.map((_, c) => (c > 0 ? "" : "Corr")),
    ],
    cells: [
      lines.map(({ term, row }) => (row > 0 ? "" : escaped(term?.label ?? "Residual"))),
      lines.map(({ term, row }) => escaped(term?.columns[row] ?? "")),
      ...(withVariances ? [figures("covariance")] : []),
      figures("estimate"),
      ...correlations.map((cells) => padded(cells)),
    ],
    left: true,
  });
}

function titleOf(fit: Fit, { reml, nodes = 1 }: RandomEffects): string {
  if (isLinearMixed(fit)) return `Linear mixed model fit by ${reml ? "REML" : "maximum likelihood"}`;
  const { name, parameters } = fit.family;
  const integral = nodes > 1 ? `adaptive quadrature, nAGQ = ${nodes}` : "Laplace approximation";
  const link = parameters[0].link.name === "identity" ? "" : ` (${parameters[0].link.name})`;
  return `Mixed model fit by maximum likelihood (${integral})\nFamily: ${escaped(name + link)}`;
}

/** With few trials in a group its effect is far from normal given the data, and Laplace understates the variance. */
function quadratureAdvice(fit: Fit): string[] {
  const [term, ...others] = namedTerms(fit);
  const { nodes = 1, trials = Infinity } = fit.random!;
  const isAdvised = nodes === 1 && others.length === 0 && term.names.length === 1 && trials < 5 * term.levels.length;
  return isAdvised ? ["The groups have few trials each, so nAGQ = 15 is more accurate."] : [];
}

function descriptionOf(fit: Fit, coefficients: string, isSummary: boolean, notes: readonly string[]): ModelDescription {
  const random = randomEffectsOf(fit, "This");
  const groups = termsByGroup(fit, "This").map(([group, [{ levels }]]) => `${escaped(group)}, ${levels.length}`);
  const unlisted = [...constantsOf(fit)].filter(([name]) => !fit.coefficients.names.includes(name));
  const [likelihood, ...others] = likelihoodStatistics(fit, { ...random, nullDeviance: NaN, dfNull: NaN });
  return {
    title: titleOf(fit, random),
    tables: [
      ["Random effects", `${printVariances(fit, isSummary, SUMMARY_DIGITS)}\nGroups: ${groups.join("; ")}`],
      ["Fixed effects", fit.coefficients.names.length > 0 ? coefficients : "None"],
    ],
    statistics: [
      ...notes,
      ...unlisted.map(([name, value]) => `${escaped(name)}: ${formatNumber(value, SUMMARY_DIGITS)}`),
      random.reml ? likelihood.replace("Log", "Restricted log") : likelihood,
      ...others,
      ...(isSummary ? quadratureAdvice(fit) : []),
    ],
  };
}

/** The `print` of any model with random effects. */
export function printMixed(fit: Fit, notes: readonly string[] = []): string {
  const { names, values } = fit.coefficients;
  return printDescription(
    fit,
    descriptionOf(fit, printLabelled(names, formatNumbers(values, SUMMARY_DIGITS), "  "), false, notes),
  );
}

/** Its `summary`. */
export function summarizeMixed(fit: Fit, notes: readonly string[] = []): string {
  const table = printCoefficients(coefficientTable(fit), { digits: SUMMARY_DIGITS });
  const note = isLinearMixed(fit) ? "\nThe t tests use Satterthwaite's degrees of freedom." : "";
  return summarizeDescription(fit, descriptionOf(fit, table + note, true, notes));
}
