import type { Family } from "../../families/family";
import { componentName, mixtureOf, type MixtureFamily } from "../../families/mixture";
import { constantBasis, constantDesign } from "../../likelihood/basis";
import type { RowVariables } from "../../likelihood/pass";
import { predictorsAt, startsOf } from "../../likelihood/problem";
import type { LinearPredictor } from "../../fitted/fit";

/** The columns of full rank that every mixture of one model is built on. */
export interface Sides {
  readonly formula: LinearPredictor;
  /** Of the mixing weights. */
  readonly odds: LinearPredictor;
  /** The coefficients of `odds` that come nearest to 1 in every row. */
  readonly unitOdds: Float64Array;
}

/** A mixture with columns for each of its parameters. */
export interface Shape {
  readonly family: MixtureFamily;
  readonly sides: Sides;
  readonly predictors: readonly LinearPredictor[];
  /** Where each part's coefficients start. */
  readonly starts: readonly number[];
}

/** A shape, and values for its coefficients. */
export interface Placed {
  readonly shape: Shape;
  readonly at: Float64Array;
}

/** The working coefficients of one component: of each of its parameters, and of its log-odds. */
export interface ComponentValues {
  readonly family: Family;
  readonly values: readonly Float64Array[];
  readonly odds: Float64Array;
}

export const constantPart: LinearPredictor = { design: constantDesign, basis: constantBasis, names: [] };

/** The columns and the names of each of a mixture's parameters. */
export function partsOf(family: MixtureFamily, sides: Pick<Sides, "formula" | "odds">): LinearPredictor[] {
  return family.roles.map(({ kind, name, owners }, u): LinearPredictor => {
    const own = family.parameters[u].name;
    if (kind === "constant") return { ...constantPart, names: [own], natural: true };
    const side = kind === "odds" ? sides.odds : sides.formula;
    if (side === constantPart) return { ...side, names: [own] };
    const prefix = kind === "odds" ? `${own}_` : own === name ? "" : `${componentName(owners[0])}_`;
    return { ...side, names: side.names.map((column) => prefix + column) };
  });
}

export function shapeOf(family: MixtureFamily, sides: Sides): Shape {
  const predictors = partsOf(family, sides);
  return { family, sides, predictors, starts: startsOf(predictors) };
}

export function variablesOf({ shape, at }: Placed): RowVariables {
  return { predictors: predictorsAt(shape.predictors, at) };
}

export function split({ shape: { family, starts, sides }, at }: Placed): ComponentValues[] {
  const own = (u: number): Float64Array => at.subarray(starts[u], starts[u + 1]);
  return family.components.map(({ family, places, odds }) => {
    return { family, values: places.map(own), odds: odds === undefined ? sides.unitOdds.map(() => 0) : own(odds) };
  });
}

/** The coefficients of `shape` for these components. A shared parameter takes its first owner's value. */
export function join({ family, starts }: Shape, components: readonly ComponentValues[]): Float64Array {
  const at = new Float64Array(starts[starts.length - 1]);
  for (let j = components.length - 1; j >= 0; j--) {
    const { places, odds } = family.components[j];
    places.forEach((u, i) => at.set(components[j].values[i], starts[u]));
    if (odds === undefined) continue;
    components[j].odds.forEach((value, i) => (at[starts[odds] + i] = value - components[0].odds[i]));
  }
  return at;
}

/** The log-odds of a component that has this share of every row. */
export function oddsOfShare({ unitOdds }: Sides, share: number): Float64Array {
  return unitOdds.map((unit) => unit * Math.log(share));
}

/** The mixture of any components, on the columns of another. */
export function assemble({ family, sides }: Shape, components: readonly ComponentValues[]): Placed {
  const families = components.map((component) => component.family);
  const shape = shapeOf(mixtureOf(families, family.shared), sides);
  return { shape, at: join(shape, components) };
}

/** The same mixture with its components in another order. */
export function reordered(placed: Placed, order: readonly number[]): Placed {
  if (order.every((j, rank) => j === rank)) return placed;
  const components = split(placed);
  return assemble(
    placed.shape,
    order.map((j) => components[j]),
  );
}
