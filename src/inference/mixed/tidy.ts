import type { Fit } from "../../fitted/fit";
import { isLinearMixed, randomEffectsOf } from "../../fitted/random-effects";
import { checkChoice } from "../../suggest";
import type { TidyRow } from "../coefficient-tests";
import { waldInterval } from "../wald";
import { groupEffectsOf, termsByGroup, varianceParametersOf } from "./components";

/** What `tidy` lists of a mixed model: the coefficients, the standard deviations and correlations, or each level's effects. */
export const effectKinds = ["fixed", "ran_pars", "ran_vals"] as const;
export type EffectKind = (typeof effectKinds)[number];

const UNTESTED = { stdError: NaN, statistic: NaN, pValue: NaN };

function parameterRows(fit: Fit): TidyRow[] {
  return varianceParametersOf(fit).map(({ term, row, column, estimate }) => {
    const columns = term?.columns ?? ["Observation"];
    const name = row === column ? `sd__${columns[row]}` : `cor__${columns[column]}.${columns[row]}`;
    return { group: term?.label ?? "Residual", term: name, estimate, ...UNTESTED };
  });
}

/** Their standard errors are the conditional standard deviations. */
function levelRows(fit: Fit): TidyRow[] {
  return termsByGroup(fit, "tidy()").flatMap(([group, terms]) => {
    const { rows, columns, values, sd } = groupEffectsOf(fit, terms);
    return columns.flatMap((term, c) =>
      rows.map((level, i) => ({ group, level, term, estimate: values[i][c], ...UNTESTED, stdError: sd[i][c] })),
    );
  });
}

/** The rows of each kind in turn, all with the same fields. `level` asks for intervals of the levels' effects. */
export function tidyEffects(
  fit: Fit,
  effects: string | readonly string[],
  fixed: readonly TidyRow[],
  level?: number,
): TidyRow[] {
  randomEffectsOf(fit, "The option effects");
  const kinds = [effects].flat().map((kind) => checkChoice("effects", kind, effectKinds));
  const labels = { group: null, ...(kinds.includes("ran_vals") && { level: null }) };
  const intervalOf = ({ estimate, stdError }: TidyRow): Partial<TidyRow> => {
    const [confLow, confHigh] = waldInterval(estimate, stdError, level!, Infinity);
    return { confLow, confHigh };
  };
  const completed = (row: TidyRow): TidyRow => ({
    ...row,
    ...(isLinearMixed(fit) && { df: NaN }),
    ...(level && intervalOf(row)),
  });
  return kinds.flatMap((effect) => {
    const rows =
      effect === "fixed" ? fixed : (effect === "ran_pars" ? parameterRows(fit) : levelRows(fit)).map(completed);
    return rows.map((row) => ({ effect, ...labels, ...row }));
  });
}
