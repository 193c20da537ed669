import { parseFormula } from "../../design/formula";
import { TildefitError } from "../../errors";
import { deparse } from "../../parser/deparse";
import { formatNumber } from "../../report/numbers";
import { checkOptions } from "../../suggest";
import { inputOf } from "../inputs";
import { Model } from "../model";

/** The option of plots that show an interval. */
export interface LevelOption {
  /** The default is 0.95. */
  readonly level?: number;
}

/** The colour of data that lies behind a fit. */
export const DATA_COLOR = "#52606d";

export function checkModel(owner: string, model: unknown, options: object = {}, known: readonly string[] = []): void {
  if (!(model instanceof Model)) throw new TildefitError("bad-argument", `${owner}() takes a fitted model.`);
  checkOptions(owner, options, known);
}

export const intervalName = (level: number): string => `${formatNumber(100 * level)}% interval`;

/** The response, as the formula writes it. */
export const responseLabel = ({ fit }: Model): string => {
  const { response } = parseFormula(fit.formula);
  return response ? deparse(response) : "";
};

/** The response of each row that was fitted. */
export function responseOf(model: Model): Float64Array {
  const response = inputOf(model, "y");
  if (response) return response;
  throw new TildefitError("unsupported", "This plot needs a model with a response.");
}
