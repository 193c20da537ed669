import { TildefitError } from "../../errors";
import { linkOf } from "../../estimate/starts";
import { listOf } from "../../fitted/coefficients";
import type { LinearPredictor } from "../../fitted/fit";
import { toWorking } from "../../likelihood/basis";
import type { LabelledMatrix } from "../../results";
import { checkOptions } from "../../suggest";
import { asComponent } from "./component-family";
import { furtherNames } from "./estimates";
import { componentName } from "./family";
import { join, oddsOfShare, type ComponentValues, type MixturePoint, type Structure } from "./structure";

/** Where to start a mixture, in the form that its `prior` and `parameters` have. */
export interface MixtureStart {
  /** The mixing weights, up to a factor. The default is equal weights. */
  readonly prior?: ArrayLike<number>;
  /** A row for each coefficient and then for each other parameter, and a column for each component. */
  readonly parameters: readonly ArrayLike<number>[] | LabelledMatrix;
}

const refusal = (message: string): TildefitError => new TildefitError("bad-argument", message);

/** Checks a user's start, and puts it in working coordinates. */
export function pointOfStart(start: MixtureStart, structure: Structure): MixturePoint {
  if (Array.isArray(start)) throw refusal("The start of a mixture is a list of prior and parameters.");
  checkOptions("start", start, ["prior", "parameters"]);
  const { family, columns } = structure;
  const k = family.components.length;
  const prior = Array.from(start.prior ?? new Array<number>(k).fill(1));
  if (prior.length !== k || !prior.every((weight) => weight > 0 && Number.isFinite(weight))) {
    throw refusal(`The prior in start must be ${k} positive numbers, one for each component.`);
  }

  const { names } = columns.formula;
  const labelsOf = (name: string): string[] =>
    columns.further.get(name)?.predictor.names.map((column) => `${name}_${column}`) ?? [name];
  const labels = [...names, ...(columns.common?.names ?? []), ...furtherNames(family).flatMap(labelsOf)];
  const given: unknown = Array.isArray(start.parameters) ? start.parameters : start.parameters?.values;
  if (!Array.isArray(given) || given.length !== labels.length || given.some((row) => row?.length !== k)) {
    throw refusal(`The parameters in start must have a row for each of ${listOf(labels)}, and ${k} columns.`);
  }
  const components = family.components.map(({ family: own }, j): ComponentValues => {
    const read = (row: number, transform = (value: number): number => value): number => {
      const value = typeof given[row][j] === "number" ? transform(given[row][j]) : NaN;
      if (Number.isFinite(value)) return value;
      throw refusal(`In start, ${labels[row]} of ${componentName(j)} cannot be ${given[row][j]}.`);
    };
    const readFrom = (top: number, { names: own, basis }: LinearPredictor): Float64Array =>
      toWorking(
        basis,
        own.map((_, row) => (basis.kept.includes(row) ? read(top + row) : 0)),
      );
    const common = columns.common && readFrom(names.length, columns.common);
    const others = asComponent(own)
      .parameters.slice(1)
      .map(({ name, link }) => {
        const [top, modelled] = [labels.lastIndexOf(labelsOf(name)[0]), columns.further.get(name)];
        return modelled
          ? readFrom(top, modelled.predictor)
          : Float64Array.of(read(top, (value) => linkOf(link, value)));
      });
    return {
      family: own,
      values: [readFrom(0, columns.formula), ...others],
      common,
      odds: oddsOfShare(columns, prior[j]),
    };
  });
  return { structure, at: join(structure, components) };
}
