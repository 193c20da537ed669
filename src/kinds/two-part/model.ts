import { contextOptionNames, createContext, type ContextOptions } from "../../context";
import { toFrame, type Data } from "../../data/convert";
import { TildefitError } from "../../errors";
import { perFamily, type Family } from "../../families/family";
import { LinkScale } from "../../families/link-scale";
import { evaluateAt } from "../../fitted/at-estimate";
import { newRowsOf } from "../../fitted/new-rows";
import type { Prediction } from "../../fitted/predict";
import { readEffectChoice } from "../../models/chosen-effects";
import { Model } from "../../models/model";
import { fitToPredict, type PredictOptions, type WithInterval, type WithUncertainty } from "../../models/predicting";
import { toVector } from "../../optim/objective";
import { call, type Expr } from "../../parser/expr";
import type { LabelledMatrix } from "../../results";
import type { StreamSource } from "../../stream/to-stream";
import { checkOptions } from "../../suggest";
import type { TwoPartFit } from "./estimate";

/** The options of a two-part model's `predict`. */
export interface TwoPartPredictOptions extends Omit<PredictOptions, "type"> {
  /**
   * `"response"`, the default, is the mean. `"count"` is the mean of the counts' own family, and `"link"` its logarithm.
   * `"zero"` is the chance of an extra zero; for a hurdle it is the mean over `"count"`.
   */
  readonly type?: "response" | "count" | "zero" | "link";
}

/** Asks for the probability of each count in each row. */
export interface ProbabilityOptions
  extends ContextOptions, Pick<PredictOptions, "newLevels" | "reForm" | "allowNewLevels"> {
  readonly type: "prob";
  /** The counts. The default is from 0 to the largest that was fitted. */
  readonly at?: ArrayLike<number>;
}

const probabilityOf = perFamily((family: Family): Expr =>
  call("exp", new LinkScale(family.parameters).rewrite(family.logDensity as Expr)),
);

/** A zero-inflated or hurdle model. Its coefficients are named `count_…` and `zero_…`, and a theta is not among them. */
export class TwoPartModel extends Model<TwoPartFit> {
  /** The shape of negative binomial counts, whose variance is mu + mu² / theta. NaN for other counts. */
  get theta(): number {
    return this.fit.theta?.estimate ?? NaN;
  }

  /** The standard error of `theta`. */
  get seTheta(): number {
    return this.fit.theta?.stdError ?? NaN;
  }

  override predict(data: Data | undefined, options: ProbabilityOptions): LabelledMatrix;
  override predict(data: Data | undefined, options: WithInterval): Required<Prediction>;
  override predict(data: Data | undefined, options: WithUncertainty): Prediction;
  override predict(
    data?: Data,
    options?: TwoPartPredictOptions & { readonly seFit?: false; readonly interval?: "none" },
  ): Float64Array;
  override predict(data?: Data, options?: TwoPartPredictOptions): Float64Array | Prediction;
  override predict(
    data?: Data,
    options: PredictOptions | ProbabilityOptions = {},
  ): Float64Array | Prediction | LabelledMatrix {
    if (options?.type === "prob") return this.#probabilities(data, options as ProbabilityOptions);
    return super.predict(data, options as PredictOptions);
  }

  override predictEach(
    ...[source, visit, options = {}]: [Data | StreamSource, Parameters<Model["predictEach"]>[1], TwoPartPredictOptions?]
  ): Promise<void> {
    return super.predictEach(source, visit, options as PredictOptions);
  }

  #probabilities(data: Data | undefined, options: ProbabilityOptions): LabelledMatrix {
    checkOptions("predict", options, ["type", "at", "newLevels", "reForm", "allowNewLevels", ...contextOptionNames]);
    const fit = fitToPredict(this.fit, options, readEffectChoice);
    const context = { ...createContext(options), newLevels: options.newLevels };
    const chunk = data === undefined ? this.training("predict").chunk : newRowsOf(fit, toFrame(data), context);
    const width = options.at?.length ?? (this.fit.largestCount as number) + 1;
    if (Number.isNaN(width))
      throw new TildefitError("bad-argument", 'Give the counts as "at": the rows that were fitted were not in memory.');
    context.allocate(width * Math.max(1, chunk.length));
    const counts = options.at ? [...toVector(options.at, "at")] : Array.from({ length: width }, (_, count) => count);
    if (!counts.every((count) => Number.isInteger(count) && count >= 0))
      throw new TildefitError("bad-argument", "at must be whole numbers from 0.");
    const columns = counts.map((count) => {
      context.tick();
      const [column] = evaluateAt(fit, [probabilityOf(fit.family)], chunk, { scalars: new Map([["y", count]]) });
      return data === undefined ? this.perRow("predict", () => column) : column;
    });
    return {
      columns: counts.map(String),
      values: Array.from(columns[0] ?? [], (_, row) => columns.map((column) => column[row])),
    };
  }
}
