import type { Context, ContextOptions } from "../../context";
import { underDeadline } from "../../deadline";
import { TildefitError } from "../../errors";
import { matcherOf } from "../../expr/functions/pattern";
import type { TidyRow } from "../../inference/coefficient-tests";
import { checkLevel } from "../../inference/confidence";
import { profiledVariancesOf } from "../../inference/mixed/components";
import type { TidyOptions } from "../../inference/tidy";
import {
  modelTable,
  templatesOf,
  type ModelResults,
  type ModelTableFormat,
  type ModelTableRow,
} from "../../report/model-table";
import { printing, type Printed } from "../../report/printing";
import { counted } from "../../report/text";
import { tableWriters, type TableFormat, type TextTable } from "../../report/text-table";
import { checkChoice } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import { Model } from "../model";
import { givenCovariance, type GivenCovariance } from "./effect-options";
import { checkedContext, listOfModels, type Models } from "./support";

/** The options of `modelsummary`. */
export interface ModelSummaryOptions extends ModelTableFormat, ContextOptions {
  /** The format of the result as a string. The default is `"text"`. */
  readonly output?: TableFormat;
  /** Of Wald's intervals. The default is 0.95. */
  readonly confLevel?: number;
  /** Gives odds, rate or hazard ratios, with the delta method's errors. One for all the models, or one for each. */
  readonly exponentiate?: boolean | readonly boolean[];
  /** One for all the models, or one for each. */
  readonly vcov?: GivenCovariance | readonly (GivenCovariance | undefined)[];
  /** Regular expressions for the coefficients, and the statistics of the fit, to leave out. */
  readonly coefOmit?: string;
  readonly gofOmit?: string;
}

export /** Models side by side: its lines as plain rows, and its cells as they are laid out. `String` gives it in its format. */
type ModelTable = Printed<{ readonly rows: readonly ModelTableRow[]; readonly table: TextTable }>;

/** An option that was given once, or for each model. */
export function forEachModel<T>(name: string, given: T | readonly T[], count: number): readonly T[] {
  const list = (Array.isArray(given) ? given : [given]) as readonly T[];
  if (list.length === 1 || list.length === count) return list.length === 1 ? Array<T>(count).fill(list[0]) : list;
  throw new TildefitError("bad-argument", `${name} has ${list.length} values, for ${counted(count, "model")}.`);
}

function coefficientsOf(model: Model, options: TidyOptions): TidyRow[] {
  const rows = model.tidy({ ...options, exponentiate: false });
  if (!options.exponentiate) return rows;
  // A constant such as theta is not exponentiated, and so keeps its error.
  return model
    .tidy(options)
    .map((row, j) => (row.estimate === rows[j].estimate ? row : { ...row, stdError: row.stdError * row.estimate }));
}

/** A mixed model's standard deviations and correlations, under the labels of R's modelsummary. */
function varianceRows({ fit }: Model): TidyRow[] {
  return profiledVariancesOf(fit).map(({ term, row, column, estimate }) => {
    const names = [...new Set([column, row])].map((c) => term?.columns[c].replace("(Intercept)", "Intercept"));
    const subject = term ? `${names.join("~")} ${term.group}` : "Observations";
    return {
      term: `${row === column ? "SD" : "Cor"} (${subject})`,
      estimate,
      stdError: NaN,
      statistic: NaN,
      pValue: NaN,
    };
  });
}

/** `modelsummary` for models whose labels may be empty, or repeat. */
export function* tableOfModels(
  models: readonly Model[],
  labels: readonly string[],
  options: ModelSummaryOptions,
  context: Context,
): Task<ModelTable> {
  const write =
    tableWriters[checkChoice("output", options.output ?? "text", Object.keys(tableWriters) as TableFormat[])];
  const covariances = forEachModel("vcov", options.vcov, models.length);
  const exponentiate = forEachModel("exponentiate", options.exponentiate, models.length);
  const confInt = templatesOf(options).some((template) => template.includes("{conf."));
  const level = checkLevel(options.confLevel);
  const results: ModelResults[] = [];
  for (const [i, model] of models.entries()) {
    const vcov = yield* givenCovariance(model, covariances[i], context);
    const asked = { vcov, level, method: "wald", exponentiate: exponentiate[i] } as const;
    const hasErrors = model.fit.covariance.length > 0;
    const coefficients = coefficientsOf(model, { ...asked, confInt: confInt && hasErrors });
    results.push({
      label: labels[i] || `(${i + 1})`,
      coefficients: [...coefficients, ...varianceRows(model)],
      glance: model.glance(),
      lines: model.modelKind.tableLines?.(model),
    });
  }
  const [coefficient, statistic] = [options.coefOmit, options.gofOmit].map((pattern) => {
    const matcher = pattern && matcherOf(pattern, { fixed: false, ignoreCase: false, perl: false });
    return (name: string): boolean => Boolean(matcher && underDeadline(context, () => matcher(name, 0)));
  });
  const result = modelTable(results, options, { coefficient, statistic });
  return printing(result, () => write(result.table));
}

const OPTIONS =
  "output fmt estimate statistic stars confLevel exponentiate vcov coefMap coefRename coefOmit gofMap gofOmit title notes";

function* typedTable(models: Models | Readonly<Record<string, Model>>, options: ModelSummaryOptions): Task<ModelTable> {
  const isLabelled = !(models instanceof Model) && !Array.isArray(models);
  const list = isLabelled ? Object.values(models ?? {}) : listOfModels(models as Models);
  const context = checkedContext("modelsummary", list, options, OPTIONS.split(" "));
  return yield* tableOfModels(list, isLabelled ? Object.keys(models) : [], options, context);
}

/** A table of models side by side, which may be given by their labels. */
export function modelsummary(
  models: Models | Readonly<Record<string, Model>>,
  options: ModelSummaryOptions = {},
): ModelTable {
  return runSync(typedTable(models, options));
}

/** `modelsummary`, with a robust covariance of a stream or a database too. */
export function modelsummaryAsync(
  models: Models | Readonly<Record<string, Model>>,
  options: ModelSummaryOptions = {},
): Promise<ModelTable> {
  return runAsync(typedTable(models, options));
}
