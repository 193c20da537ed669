import { quiet, type Context } from "../../context";
import type { RawColumn } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { asTexts } from "../../expr/functions/coerce";
import type { Fit } from "../../fitted/fit";
import { name } from "../../parser/expr";
import { checkChoice } from "../../suggest";
import type { Task } from "../../task";
import { withPopulation, type Population } from "../effects/population";
import { warnIfExact, type FittedModel } from "../fitted-model";
import { contrastsAmong, inOrder } from "./contrasts";
import { meansOver } from "./marginal-means";
import { withInference, type Means } from "./means";
import { summariseMeans } from "./summary";

/** The options of `TukeyHSD`. */
export interface TukeyRequest {
  /** Terms of the model, such as `"wool:tension"`. The default is all those that are made of factors. */
  readonly which?: string | readonly string[];
  /** Puts the levels in the order of their means, so that every difference is positive. */
  readonly ordered?: boolean;
  /** The default is 0.95. */
  readonly confLevel?: number;
}

/** The difference of two levels of a term, with its simultaneous interval and adjusted p-value. */
export interface TukeyRow {
  readonly term: string;
  readonly contrast: string;
  readonly estimate: number;
  readonly confLow: number;
  readonly confHigh: number;
  readonly pValue: number;
}

const columnOf = (slot: number): string => `(factor ${slot})`;

/** The fit with each factor as a raw column, so that the grid has the levels of a term such as `cut(x, 3)`. */
function onOwnLevels(fit: Fit): Fit {
  const { frame } = fit;
  const factors = frame.factors.map((factor, slot) => ({ ...factor, expr: name(columnOf(slot)) }));
  const columns = factors.map((_, slot): RawColumn => ({ name: columnOf(slot), type: "text" }));
  return { ...fit, frame: { ...frame, factors, columns: [...frame.columns, ...columns] } };
}

function differences(term: string, means: Means, { ordered, confLevel }: TukeyRequest, context: Context): TukeyRow[] {
  const texts = [...means.labels.values()].map(asTexts);
  const order = [...means.estimands.keys()];
  if (ordered) order.sort((i, j) => means.estimands[i].value - means.estimands[j].value);
  const labels = order.map((row) => texts.map((levels) => levels[row]).join(":"));
  const sorted = { ...means, estimands: order.map((row) => means.estimands[row]) };
  const pairs = withInference(contrastsAmong(sorted, "pairwise", {}, context), { infer: true, level: confLevel });
  const names = labels.flatMap((first, i) => labels.slice(i + 1).map((second) => `${second}-${first}`));
  // R subtracts the earlier level from the later.
  return summariseMeans(pairs, context).rows.map(({ estimate, confLow = NaN, confHigh = NaN, pValue = NaN }, i) => ({
    term,
    contrast: names[i],
    estimate: -estimate,
    confLow: -confHigh,
    confHigh: -confLow,
    pValue,
  }));
}

/** All the differences of the marginal means of some terms, by the method of Tukey and Kramer. */
export function* tukeyDifferences(model: FittedModel, request: TukeyRequest, context: Context): Task<TukeyRow[]> {
  const fit = onOwnLevels(model.fit);
  const { columns, termLabels } = fit.predictors[0].design;
  const ofFactors = columns.filter(({ numbers, factors }) => numbers.length === 0 && factors.length > 0);
  const terms = new Map(ofFactors.map(({ term, factors }) => [termLabels[term - 1], factors]));
  if (terms.size === 0)
    throw new TildefitError("bad-argument", "TukeyHSD() needs a model with a factor among its terms.");
  const chosen = [request.which ?? [...terms.keys()]]
    .flat()
    .map((term) => checkChoice("which", term, [...terms.keys()]));
  const slots = fit.predictors.flatMap(({ design }) => design.columns.flatMap(({ factors }) => factors));
  const at = new Map([...new Set(slots)].map((slot) => [columnOf(slot), inOrder(fit.frame.factors[slot].levels)]));
  function* compare(population?: Population): Task<TukeyRow[]> {
    const found: TukeyRow[][] = [];
    for (const term of chosen) {
      const specs = terms.get(term)!.map(columnOf);
      const means = yield* meansOver(fit, { specs, by: [], at, offset: 0 }, population, quiet(context));
      found.push(differences(term, means, request, context));
    }
    return found.flat();
  }
  warnIfExact([fit], context);
  return yield* model.origin ? withPopulation(model, [], "TukeyHSD", context, compare) : compare();
}
