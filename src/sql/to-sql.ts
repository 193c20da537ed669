import { createContext } from "../context";
import { describe } from "../data/cells";
import { TildefitError } from "../errors";
import { compile } from "../expr/program";
import { isByLevel } from "../fitted/conventions";
import { atLimit } from "../fitted/delta-method";
import type { Fit } from "../fitted/fit";
import { predictedBy } from "../fitted/predict";
import type { ColumnLayout } from "../likelihood/layout";
import { bindInputs } from "../likelihood/plan";
import { readEffectChoice } from "../models/chosen-effects";
import { Model } from "../models/model";
import { fitToPredict, type PredictOptions } from "../models/predicting";
import type { Expr } from "../parser/expr";
import { checkChoice, checkOptions } from "../suggest";
import { dialectOf, type DialectName } from "./dialects";
import { expression } from "./layers";
import { SqlRow } from "./row";
import { Translator } from "./translate";

/** The options of {@link toSql}. */
export interface ToSqlOptions extends Pick<PredictOptions, "reForm" | "allowNewLevels"> {
  /** The default is `"trino"`. */
  readonly dialect?: DialectName;
  /** `"link"` is the linear predictor, and `"response"` the mean. The default is that of the model's `predict`. */
  readonly type?: "link" | "response";
  /** For a model of categories: the level whose probability is wanted. */
  readonly level?: string;
}

function chosenQuantity(fit: Fit, { type, level }: ToSqlOptions): Expr {
  const quantity = predictedBy(fit, type);
  if (!isByLevel(quantity)) {
    if (level === undefined) return quantity;
    throw new TildefitError("bad-argument", "level is for the probabilities of a model of categories.");
  }
  if (level === undefined)
    throw new TildefitError(
      "unsupported",
      `toSql() gives one number, and ${fit.conventions.noun} has a probability for each level. Name one as level.`,
    );
  return quantity.exprs[quantity.levels.indexOf(checkChoice("level", level, quantity.levels))];
}

/**
 * A model's prediction as one SQL expression in the raw columns. It is NULL where a value is missing, where a level is
 * new, and where an aliased fit cannot determine it.
 */
export function toSql(model: Model, options: ToSqlOptions = {}): string {
  if (!(model instanceof Model))
    throw new TildefitError("bad-argument", `toSql() needs a model, not ${describe(model)}.`);
  checkOptions("toSql", options, ["dialect", "type", "level", "reForm", "allowNewLevels"]);
  const fit = fitToPredict(model.fit, options, readEffectChoice);
  const dialect = dialectOf(options.dialect ?? "trino");
  const [exprs, variables] = atLimit(fit, [chosenQuantity(fit, options)]);
  const program = compile(exprs);
  const layouts: ColumnLayout[] = [];
  const inputs = bindInputs(program, variables, fit.frame, layouts);
  const row = new SqlRow(fit.frame, new Translator(dialect, fit.frame.columns, createContext()));
  const [prediction] = row.run(program, inputs, layouts);
  return expression(dialect.nullIfNaN(prediction), dialect);
}
