import type { Context } from "../context";
import type { Design } from "../design/model-frame";
import { differentiate } from "../expr/differentiate";
import { computeColumns } from "../expr/machine";
import type { Family } from "../families/family";
import type { Link } from "../families/links";
import { toModel } from "../likelihood/basis";
import { combine, sandwich, sparse, widthOf, type Combination } from "../likelihood/layout";
import { startsOf } from "../likelihood/problem";
import type { Rank } from "../likelihood/rank";
import type { NamedNumbers } from "../results";
import type { Estimate, LinearPredictor } from "./fit";

/** Enough of a fit to go from its working coordinates to the coefficients that users see. */
export type Coordinates = Pick<Estimate, "predictors" | "workingCoefficients"> & { readonly family: Family };

export function linearPredictorOf(design: Design, { basis, aliases }: Rank, prefix = ""): LinearPredictor {
  const names = design.columns.map((column) => prefix + column.name);
  const part = { design, names, basis, offset: design.offset };
  if (aliases.length === 0) return part;
  // No rational combination of these is zero, so broken constraints do not cancel, in a row or in a contrast.
  const amounts = aliases.map((_, i) => 1.5 + Math.sin(i + 1) / 2);
  const constraints = aliases.map((alias) => alias.inLayout);
  return { ...part, undetermined: sparse(combine(constraints, amounts, widthOf(basis.layout))) };
}

/** A few of many names, for a message. */
export function listOf(names: readonly string[]): string {
  return names.slice(0, 8).join(", ") + (names.length > 8 ? ` and ${names.length - 8} more` : "");
}

export function warnOfRank(design: Design, { aliases, nearlyCollinear }: Rank, context: Context, prefix = ""): void {
  const list = (columns: readonly number[]): string => listOf(columns.map((j) => prefix + design.columns[j].name));
  if (aliases.length > 0) {
    const names = list(aliases.map((alias) => alias.column));
    context.warn("aliased", `Aliased with earlier columns of the model, and so not estimated: ${names}.`);
  }
  if (nearlyCollinear.length > 0) {
    const names = list(nearlyCollinear);
    context.warn(
      "collinear",
      `Nearly collinear with earlier columns of the model, and so poorly determined: ${names}.`,
    );
  }
}

/** A parameter and its derivative, at one value of its linear predictor. */
export function naturalAt({ inverse }: Link, eta: number): { value: number; slope: number } {
  const [value, slope] = computeColumns([inverse, differentiate(inverse, "eta")], new Map([["eta", eta]]), 1);
  return { value: value[0], slope: slope[0] };
}

export function coefficientsOf({ predictors, workingCoefficients, family }: Coordinates): NamedNumbers {
  const starts = startsOf(predictors);
  const names: string[] = [];
  const values: number[] = [];
  predictors.forEach((part, k) => {
    const first = names.length;
    const own = predictors.length === 1 ? workingCoefficients : workingCoefficients.subarray(starts[k], starts[k + 1]);
    const inModel = toModel(part.basis, own, part.names.length);
    part.names.forEach((name) => (values[names.push(name) - 1] = NaN));
    part.basis.kept.forEach((j) => {
      values[first + j] = part.natural ? naturalAt(family.parameters[k].link, inModel[j]).value : inModel[j];
    });
    part.separation?.columns.forEach((j, i) => (values[first + j] = part.separation?.limits[i] as number));
  });
  return { names, values };
}

/** For each coefficient, its derivative in the working ones; nothing if it has no finite estimate. */
export function jacobianOf({ predictors, workingCoefficients, family }: Coordinates): (Combination | undefined)[] {
  const starts = startsOf(predictors);
  const rows: ({ indices: number[]; weights: number[] } | undefined)[] = [];
  predictors.forEach(({ basis: { kept, inModel }, names, natural, separation }, k) => {
    const slope = natural ? naturalAt(family.parameters[k].link, workingCoefficients[starts[k]]).slope : 1;
    const first = rows.length;
    names.forEach(() => rows.push(undefined));
    kept.forEach((j) => (rows[first + j] = { indices: [], weights: [] }));
    separation?.columns.forEach((j) => (rows[first + j] = undefined));
    inModel.forEach((column, working) => {
      for (let i = 0; i < column.indices.length; i++) {
        const row = rows[first + column.indices[i]];
        row?.indices.push(starts[k] + working);
        row?.weights.push(slope * column.weights[i]);
      }
    });
  });
  return rows;
}

const NO_ESTIMATE: Combination = { indices: [0], weights: [NaN] };

/** A covariance of the working coefficients as one of the coefficients, row by row, with NaN for those not estimated. */
export function covarianceOf(fit: Coordinates, working: Float64Array): Float64Array {
  const rows = jacobianOf(fit).map((row) => row ?? NO_ESTIMATE);
  return sandwich(rows, working, fit.workingCoefficients.length, rows);
}

/** The diagonal of `covarianceOf`, without the rest. */
export function variancesOf(fit: Coordinates, working: Float64Array): number[] {
  return jacobianOf(fit).map((row) => {
    if (!row) return NaN;
    const { indices, weights } = row;
    let sum = 0;
    for (let i = 0; i < indices.length; i++) {
      for (let j = 0; j < indices.length; j++)
        sum += weights[i] * weights[j] * working[indices[i] * fit.workingCoefficients.length + indices[j]];
    }
    return sum;
  });
}
