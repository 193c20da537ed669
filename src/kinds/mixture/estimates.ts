import { deltaVariances } from "../../fitted/delta-method";
import type { LabelledMatrix } from "../../results";
import { componentName, type MixtureFamily } from "./family";
import { mixtureTerms } from "./losses";
import type { MixtureFit } from "./mixture-fit";

export const componentNames = ({ components }: MixtureFamily): string[] => components.map((_, j) => componentName(j));

/** The names of the components' parameters that the formula does not drive, each once. */
export function furtherNames({ parameters }: Pick<MixtureFamily, "parameters">): string[] {
  return [...new Set(parameters.flatMap(({ kind, ownName }) => (kind === "further" ? ownName : [])))];
}

/** One of a fit's coefficients, under the name that it has within its component. */
export interface Entry {
  readonly name: string;
  /** Its index among all the coefficients. */
  readonly index: number;
}

/** The coefficients of one of the mixture's parameters. */
export function entriesOf({ predictors, family }: MixtureFit, u: number): Entry[] {
  const first = predictors.slice(0, u).reduce((sum, { names }) => sum + names.length, 0);
  const { kind, ownName } = family.parameters[u];
  return predictors[u].design.columns.map((column, j) => ({
    name: kind !== "further" ? column.name : predictors[u].natural ? ownName : `${ownName}_${column.name}`,
    index: first + j,
  }));
}

/** A row for each coefficient and each other parameter, and a column for each component. NaN where one has none. */
export function parametersOf(fit: MixtureFit): LabelledMatrix {
  const { family, coefficients } = fit;
  const { parameters, components } = family;
  const common = family.common === undefined ? [] : [family.common];
  /** Each row of a parameter, with its value in each component. `places` are that parameter's indices in them. */
  const rowsOf = (places: readonly number[]): [string, number[]][] => {
    const entries = places.map((u) => (u < 0 ? undefined : entriesOf(fit, u)));
    return entries
      .find(Boolean)!
      .map(({ name }, i) => [name, entries.map((own) => (own ? coefficients.values[own[i].index] : NaN))]);
  };
  const rows = [
    components.map(({ indices }) => indices[0]),
    ...common.map((u) => components.map(() => u)),
    ...furtherNames(family).map((name) =>
      components.map(({ indices }) => indices.slice(1).find((u) => parameters[u].ownName === name) ?? -1),
    ),
  ].flatMap(rowsOf);
  return {
    rows: rows.map(([name]) => name),
    columns: componentNames(family),
    values: rows.map(([, values]) => values),
  };
}

/** Whether the mixing weights depend on covariates. */
export function hasConcomitant({ family, predictors }: MixtureFit): boolean {
  const { odds } = family.components[family.components.length - 1];
  return (
    odds !== undefined &&
    !(predictors[odds].design.intercept && predictors[odds].names.length === 1 && predictors[odds].offset === undefined)
  );
}

/** The standard errors of constant mixing weights, which one row without any columns stands for. */
export function priorErrors(fit: MixtureFit): number[] {
  const row = { length: 1, numbers: [], codes: [] };
  return mixtureTerms(fit.family).priors.map((prior) => Math.sqrt(deltaVariances(fit, prior, row)[0]));
}
