import type { Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import type { PathControl } from "../../estimate/path";
import { listOf } from "../../fitted/coefficients";
import { dotted } from "../../models/options";
import { didYouMean } from "../../suggest";
import type { ColumnOption, PathSettings } from "./options";

/**
 * An option's value for each column but the intercept. A name is that of a column, or of a term for all its columns. A
 * full list with other names, such as another model's coefficients, goes by position.
 */
function byColumn(settings: PathSettings, option: ColumnOption, design: Design, usual: number): number[] {
  const { values, names } = settings[option] ?? { values: [usual] };
  const columns = design.columns.slice(Number(design.intercept));
  const columnNames = (): string[] => columns.map((column) => column.name);
  if (names) {
    const known = new Set([...columnNames(), ...design.termLabels]);
    const unknown = names.find((name) => !known.has(name));
    const given = new Map(names.map((name, k) => [name, values[k]]));
    if (unknown === undefined && given.size === names.length)
      return columns.map(({ name, term }) => given.get(name) ?? given.get(design.termLabels[term - 1]) ?? usual);
    if (values.length !== columns.length) {
      const problem =
        unknown === undefined
          ? "a name twice."
          : `"${unknown}", which is no column or term of the model.${didYouMean(unknown, [...known])}`;
      throw new TildefitError("bad-argument", `${dotted(option)} has ${problem}`);
    }
  }
  if (values.length === 1) return new Array<number>(columns.length).fill(values[0]);
  if (values.length === columns.length) return [...values];
  const message = `${dotted(option)} has ${values.length} values, for ${columns.length} columns: ${listOf(columnNames())}.`;
  throw new TildefitError("bad-argument", message);
}

/** The settings for the columns of a design, with glmnet's defaults. */
export function pathControlOf(settings: PathSettings, design: Design): PathControl {
  const count = design.columns.length - Number(design.intercept);
  if (count === 0) throw new TildefitError("bad-formula", "A penalised fit needs at least one term.");
  const forEachColumn = (option: ColumnOption, usual: number): number[] => byColumn(settings, option, design, usual);
  const factors = forEachColumn("penaltyFactor", 1);
  const [lower, upper] = [forEachColumn("lowerLimits", -Infinity), forEachColumn("upperLimits", Infinity)];
  for (const position of settings.exclude ?? []) {
    if (position > count)
      throw new TildefitError("bad-argument", `exclude has ${position}, but there are ${count} columns.`);
    factors[position - 1] = Infinity;
  }
  factors.forEach((factor, j) => factor === Infinity && ([factors[j], lower[j], upper[j]] = [1, 0, 0]));
  const mean = factors.reduce((sum, factor) => sum + factor, 0) / count;
  if (mean === 0) throw new TildefitError("bad-argument", "penalty.factor must be above 0 for at least one column.");
  const withIntercept = (entry: number, list: number[]): number[] => (design.intercept ? [entry].concat(list) : list);
  const { alpha = 1, nlambda = 100, standardize = true, intercept = true, dfmax = Infinity, family } = settings;
  return {
    alpha,
    lambda: settings.lambda?.toSorted((a, b) => b - a),
    nlambda,
    lambdaMinRatio: settings.lambdaMinRatio,
    penaltyFactors: withIntercept(
      0,
      factors.map((factor) => factor / mean),
    ),
    lower: withIntercept(intercept ? -Infinity : 0, lower),
    upper: withIntercept(intercept ? Infinity : 0, upper),
    standardize,
    scalesRidge: !family || (family.isText && family.family.name === "gaussian"),
    dfmax,
    thresh: settings.thresh,
  };
}
