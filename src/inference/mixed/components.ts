import { levelCodes, sortLevels } from "../../data/factor";
import { LEVEL_SEPARATOR } from "../../design/random-terms";
import { naturalAt } from "../../fitted/coefficients";
import type { Fit, FittedTerm } from "../../fitted/fit";
import { blocksOf, isLinearMixed, randomEffectsOf } from "../../fitted/random-effects";
import { startsOf } from "../../likelihood/problem";
import { memoized } from "../../memo";
import type { LabelledMatrix } from "../../results";
import { prefixOf } from "../model-terms";
import { fixedEffectsIn } from "../wald";

/** A random term under the names that users see. */
export interface NamedTerm extends FittedTerm {
  /** Its group, numbered from its second term on: `Subject`, `Subject.1`. */
  readonly label: string;
  /** Beyond the first linear predictor they have its prefix, as in `zero_(Intercept)`. */
  readonly columns: readonly string[];
  readonly levels: readonly string[];
  /** Its place among the columns of all the terms. */
  readonly firstColumn: number;
}

export function namedTerms(fit: Fit, purpose = "This"): NamedTerm[] {
  return randomEffectsOf(fit, purpose).terms.map((term, i, terms) => {
    const earlier = terms.slice(0, i);
    const repeats = earlier.filter(({ group }) => group === term.group).length;
    return {
      ...term,
      label: repeats > 0 ? `${term.group}.${repeats}` : term.group,
      columns: term.names.map((name) => (term.predictor > 0 ? prefixOf(fit, term.predictor) : "") + name),
      levels: fit.frame.factors[blocksOf(fit, term)[0].factor].levels,
      firstColumn: earlier.reduce((sum, { names }) => sum + names.length, 0),
    };
  });
}

/** The terms of each grouping factor. */
export function termsByGroup(fit: Fit, purpose: string): [group: string, terms: NamedTerm[]][] {
  const terms = namedTerms(fit, purpose);
  const groups = new Set(terms.map(({ group }) => group));
  return Array.from(groups, (name) => [name, terms.filter(({ group }) => group === name)]);
}

/** The family's parameters that are the same in every row, by name. */
export function constantsOf({ predictors, workingCoefficients, family }: Fit): Map<string, number> {
  const starts = startsOf(predictors);
  const entries = family.parameters.flatMap(({ name, link }, k) => {
    const { natural, names, basis, separation } = predictors[k];
    if (!natural && !(names.length === 0 && basis.columns.length === 1)) return [];
    return [[name, separation?.limits[0] ?? naturalAt(link, workingCoefficients[starts[k]]).value] as const];
  });
  return new Map(entries);
}

/** The root of the dispersion, if the model has one dispersion. */
export function residualSd(fit: Fit): number | undefined {
  if (isLinearMixed(fit)) return Math.sqrt(fit.dispersion);
  const constants = constantsOf(fit);
  if (["Gamma", "inverse.gaussian"].includes(fit.family.name) && constants.has("shape"))
    return constants.get("shape")! ** -0.5;
  return constants.has("dispersion") ? Math.sqrt(constants.get("dispersion")!) : constants.get("sigma");
}

/** A variance or a covariance of the random effects, or the residual variance, which has no `term`. */
export interface VarianceParameter {
  /** lme4's name in `confint`, such as `.sig01` or `.sigma`. */
  readonly name: string;
  readonly term?: NamedTerm;
  readonly row: number;
  readonly column: number;
  readonly covariance: number;
  /** The standard deviation or the correlation. */
  readonly estimate: number;
}

/** lme4's other name for it, such as `sd_Days|Subject` or `cor_Days.(Intercept)|Subject`. */
export function longName({ term, row, column }: VarianceParameter): string {
  if (!term) return "sigma";
  const { columns, group } = term;
  return row === column ? `sd_${columns[row]}|${group}` : `cor_${columns[row]}.${columns[column]}|${group}`;
}

/** The standard deviation of a term's column, or the correlation of two. With a variance of zero that is NaN. */
export function sdOrCorrelation({ covariance, names, rank }: FittedTerm, row: number, column: number): number {
  const sd = (c: number): number => Math.sqrt(covariance[c * (names.length + 1)]);
  if (row === column) return sd(row);
  const correlation = covariance[row * names.length + column] / (sd(row) * sd(column));
  return rank === 1 ? Math.sign(correlation) : correlation;
}

/** In lme4's order: each term's variances and then its covariances, and last any residual variance. */
export function varianceParametersOf(fit: Fit): VarianceParameter[] {
  const entries = namedTerms(fit).flatMap((term) => {
    const places = [...term.names.keys()];
    const below = places.flatMap((column) => places.slice(column + 1).map((row) => ({ term, row, column })));
    return [...places.map((row) => ({ term, row, column: row })), ...below];
  });
  const own = entries.map(({ term, row, column }, i) => ({
    name: `.sig${String(i + 1).padStart(2, "0")}`,
    term,
    row,
    column,
    covariance: term.covariance[row * term.names.length + column],
    estimate: sdOrCorrelation(term, row, column),
  }));
  const sd = residualSd(fit);
  return sd === undefined ? own : [...own, { name: ".sigma", row: 0, column: 0, covariance: sd ** 2, estimate: sd }];
}

/** Those that `confint` lists beside the coefficients. Any other family than `lmer`'s has its scale among the coefficients. */
export const profiledVariancesOf = (fit: Fit): VarianceParameter[] =>
  fit.random ? varianceParametersOf(fit).filter(({ term }) => term || isLinearMixed(fit)) : [];

/** The variance of the latent error that each link implies (Nakagawa and Schielzeth, 2010). */
const LATENT_VARIANCES = new Map([
  ["logit", Math.PI ** 2 / 3],
  ["logistic", Math.PI ** 2 / 3],
  ["probit", 1],
  ["loglog", Math.PI ** 2 / 6],
  ["cloglog", Math.PI ** 2 / 6],
]);

/** The share of the variance that lies between groups. It is NaN where that differs by row, as with random slopes or counts. */
export function intraclassCorrelation(fit: Fit): number {
  const [terms, { name, parameters }] = [namedTerms(fit), fit.family];
  if (!terms.every(({ columns }) => columns.join() === "(Intercept)")) return NaN;
  const link = parameters[0].link.name;
  const isNormal = name === "gaussian" && link === "identity";
  const error = name === "binomial" ? link : /^ordinal (.*)/.exec(name)?.[1];
  const within = isNormal ? (residualSd(fit) ?? NaN) ** 2 : LATENT_VARIANCES.get(error ?? "");
  const between = terms.reduce((sum, { covariance }) => sum + covariance[0], 0);
  return between / (between + (within ?? NaN));
}

/** The conditional modes of one grouping factor, with a row for each level. */
export interface GroupEffects extends LabelledMatrix {
  readonly rows: readonly string[];
  /** Their standard deviations given the data and the estimates, in the same layout. */
  readonly sd: number[][];
}

/** Each text's place in order. Numbers go by their size. */
function ranksOf(texts: readonly string[]): number[] {
  if (texts.every((text) => Number.isFinite(Number(text)))) return texts.map(Number);
  const places = levelCodes(sortLevels(new Set(texts)));
  return texts.map((text) => places.get(text)!);
}

/** The codes and labels of a factor's levels, as lme4 lists them. Those of `a:b` go by `a` and then by `b`. */
export const listedLevels = memoized((levels: readonly string[]): { order: number[]; labels: readonly string[] } => {
  if (!levels[0].includes(LEVEL_SEPARATOR)) return { order: [...levels.keys()], labels: levels };
  const parts = levels.map((level) => level.split(LEVEL_SEPARATOR));
  const ranks = parts[0].map((_, k) => ranksOf(parts.map((own) => own[k] ?? "")));
  const order = [...levels.keys()].sort((a, b) => ranks.reduce((found, rank) => found || rank[a] - rank[b], 0));
  const labels = order.map((level) => parts[level].join(":"));
  if (new Set(labels).size === labels.length) return { order, labels };
  // Only quotes tell "a:b":"c" from "a":"b:c".
  return { order, labels: order.map((level) => parts[level].map((part) => JSON.stringify(part)).join(":")) };
});

export function groupEffectsOf(fit: Fit, terms: readonly NamedTerm[]): GroupEffects {
  const { order, labels } = listedLevels(terms[0].levels);
  const byLevel = (columns: Float64Array[]): number[][] => order.map((level) => columns.map((column) => column[level]));
  return {
    rows: [...labels],
    columns: terms.flatMap(({ columns }) => columns),
    values: byLevel(terms.flatMap((term) => blocksOf(fit, term).map(({ effects }) => effects))),
    sd: byLevel(
      terms.flatMap(({ names, conditional }) =>
        names.map((_, c) => conditional[c * (names.length + 1)].map(Math.sqrt)),
      ),
    ),
  };
}

/** The fixed effects plus each level's own. As in lme4, a column that is only random comes first, and is in every group's table. */
export function groupCoefficientsOf(fit: Fit, terms: readonly NamedTerm[]): LabelledMatrix {
  const coefficientsOf = ({ predictor, names }: FittedTerm): string[] =>
    names.map((name) => prefixOf(fit, predictor) + name);
  const { names, values } = fit.coefficients;
  const fixed = fixedEffectsIn(fit).map((j) => [names[j], values[j]] as const);
  const onlyRandom = new Set(
    namedTerms(fit)
      .flatMap(coefficientsOf)
      .filter((name) => !fixed.some(([other]) => other === name)),
  );
  const all = [...Array.from(onlyRandom, (name) => [name, 0] as const), ...fixed];
  const [own, effects] = [terms.flatMap(coefficientsOf), groupEffectsOf(fit, terms)];
  return {
    rows: effects.rows,
    columns: all.map(([name]) => name),
    values: effects.values.map((row) =>
      all.map(([name, value]) => row.reduce((sum, effect, c) => sum + (own[c] === name ? effect : 0), value)),
    ),
  };
}
