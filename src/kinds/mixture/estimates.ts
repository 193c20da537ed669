import { deltaVariances } from "../../fitted/delta-method";
import type { LabelledMatrix } from "../../results";
import { asComponent } from "./component-family";
import { componentName, type MixtureFamily } from "./family";
import { mixtureTerms } from "./losses";
import type { MixtureFit } from "./mixture-fit";

export const componentNames = ({ components }: MixtureFamily): string[] => components.map((_, j) => componentName(j));

/** The names of the components' parameters that the formula does not drive, each once. */
export function constantNames({ parameters }: MixtureFamily): string[] {
  return [...new Set(parameters.flatMap(({ kind, ownName }) => (kind === "constant" ? ownName : [])))];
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
    name: kind === "constant" ? ownName : column.name,
    index: first + j,
  }));
}

/** A row for each coefficient and each other parameter, and a column for each component. NaN where one has none. */
export function parametersOf(fit: MixtureFit): LabelledMatrix {
  const { family, coefficients } = fit;
  const constants = constantNames(family);
  const common = family.common === undefined ? [] : [family.common];
  const formula = [0, ...common].flatMap((u) => entriesOf(fit, u)).map(({ name }) => name);
  const columns = family.components.map(({ family: own, indices }) => {
    const values = (u?: number): number[] =>
      u === undefined ? [NaN] : entriesOf(fit, u).map(({ index }) => coefficients.values[index]);
    const names = asComponent(own).parameters.map(({ name }) => name);
    return [
      ...[indices[0], ...common].flatMap((u) => values(u)),
      ...constants.flatMap((name) => values(indices[names.indexOf(name, 1)])),
    ];
  });
  const rows = [...formula, ...constants];
  return { rows, columns: componentNames(family), values: rows.map((_, i) => columns.map((column) => column[i])) };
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
