import type { Family } from "../../families/family";
import type { LinearPredictor } from "../../fitted/fit";
import { constantBasis, constantDesign } from "../../likelihood/basis";
import type { RowVariables } from "../../likelihood/pass";
import { predictorsAt, startsOf } from "../../likelihood/problem";
import { componentName, mixtureOf, type MixtureFamily } from "./family";

/** Columns, and their coefficients that come nearest to 1 in every row. */
export interface WithUnit {
  readonly predictor: LinearPredictor;
  readonly unit: Float64Array;
}

/** The columns of full rank that every mixture of one model is built on. */
export interface MixtureColumns {
  readonly formula: LinearPredictor;
  /** Of the terms whose coefficients are the same in every component, which `formula` then lacks. */
  readonly common?: LinearPredictor;
  /** Of the mixing weights. */
  readonly odds: LinearPredictor;
  /** The coefficients of `odds` that come nearest to 1 in every row. */
  readonly unitOdds: Float64Array;
  /** Of each further parameter that has a formula, such as `sigma`, by its own name. */
  readonly further: ReadonlyMap<string, WithUnit>;
}

/** A mixture with columns for each of its parameters. */
export interface Structure {
  readonly family: MixtureFamily;
  readonly columns: MixtureColumns;
  readonly predictors: readonly LinearPredictor[];
  /** Where each predictor's coefficients start. */
  readonly starts: readonly number[];
}

/** A point in the space of a mixture's working coefficients. */
export interface MixturePoint {
  readonly structure: Structure;
  readonly at: Float64Array;
}

/** The working coefficients of one component: of each of its parameters, and of its log-odds. */
export interface ComponentValues {
  readonly family: Family;
  readonly values: readonly Float64Array[];
  readonly odds: Float64Array;
  /** Of the common terms. Without them they are zeros. */
  readonly common?: Float64Array;
}

export const constantPredictor: LinearPredictor = { design: constantDesign, basis: constantBasis, names: [] };

/** The columns and the names of each of a mixture's parameters. */
export function predictorsOf(
  family: MixtureFamily,
  columns: Pick<MixtureColumns, "formula" | "odds" | "common" | "further">,
): LinearPredictor[] {
  return family.parameters.map(({ kind, name: own, ownName, owners }): LinearPredictor => {
    if (kind === "common") return columns.common!;
    const source = kind === "further" ? columns.further.get(ownName)?.predictor : columns[kind];
    if (!source) return { ...constantPredictor, names: [own], natural: true };
    if (source === constantPredictor) return { ...source, names: [own] };
    const prefix = kind !== "formula" ? `${own}_` : own === ownName ? "" : `${componentName(owners[0])}_`;
    return { ...source, names: source.names.map((column) => prefix + column) };
  });
}

export function structureOf(family: MixtureFamily, columns: MixtureColumns): Structure {
  const predictors = predictorsOf(family, columns);
  return { family, columns, predictors, starts: startsOf(predictors) };
}

/** Whether a parameter has coefficients, and is not held at an offset. */
export const isFree = ({ starts }: Structure, u: number): boolean => starts[u + 1] > starts[u];

export function variablesOf({ structure, at }: MixturePoint): RowVariables {
  return { predictors: predictorsAt(structure.predictors, at) };
}

export function split({ structure: { family, starts, columns }, at }: MixturePoint): ComponentValues[] {
  const own = (u: number): Float64Array => at.subarray(starts[u], starts[u + 1]);
  const common = family.common === undefined ? undefined : own(family.common);
  return family.components.map(({ family, indices, odds }) => {
    return {
      family,
      common,
      values: indices.map(own),
      odds: odds === undefined ? columns.unitOdds.map(() => 0) : own(odds),
    };
  });
}

/** The coefficients of `structure` for these components. A shared parameter takes its first owner's value. */
export function join({ family, starts }: Structure, components: readonly ComponentValues[]): Float64Array {
  const at = new Float64Array(starts[starts.length - 1]);
  if (family.common !== undefined) at.set(components[0].common ?? [], starts[family.common]);
  for (let j = components.length - 1; j >= 0; j--) {
    const { indices, odds } = family.components[j];
    indices.forEach((u, i) => at.set(components[j].values[i], starts[u]));
    if (odds === undefined) continue;
    components[j].odds.forEach((value, i) => (at[starts[odds] + i] = value - components[0].odds[i]));
  }
  return at;
}

/** The log-odds of a component that has this share of every row. */
export function oddsOfShare({ unitOdds }: MixtureColumns, share: number): Float64Array {
  return unitOdds.map((unit) => unit * Math.log(share));
}

/** The mixture of any components, on the columns of another. */
export function assemble({ family, columns }: Structure, components: readonly ComponentValues[]): MixturePoint {
  const families = components.map((component) => component.family);
  const structure = structureOf(mixtureOf(families, family), columns);
  return { structure, at: join(structure, components) };
}

/** The same mixture with its components in another order. */
export function reordered(point: MixturePoint, order: readonly number[]): MixturePoint {
  if (order.every((j, rank) => j === rank)) return point;
  const components = split(point);
  return assemble(
    point.structure,
    order.map((j) => components[j]),
  );
}
