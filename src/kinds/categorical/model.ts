import type { Data } from "../../data/convert";
import type { Classes, LevelPrediction } from "../../fitted/predict";
import { Model } from "../../models/model";
import type { PredictOptions } from "../../models/predicting";
import type { StreamSource } from "../../stream/to-stream";
import type { CategoricalFit } from "./kind";

/** The options of `predict` for a model of categories. */
export interface CategoricalPredictOptions extends Omit<PredictOptions, "type"> {
  /** `"class"`, the default, is the likeliest level, and `"probs"` or `"response"` the probability of each. */
  readonly type?: "class" | "probs" | PredictOptions["type"];
}

/** Options that ask for the probability of each level. */
export type ProbsOptions = CategoricalPredictOptions & { readonly type: "probs" | "response" };

/** Options that ask for the likeliest level. */
export type ClassOptions = CategoricalPredictOptions & { readonly type?: "class" };

/** A model of a response with several categories. */
export class CategoricalModel extends Model<CategoricalFit> {
  /** The levels of the response, in the order of the probabilities. */
  get levels(): string[] {
    return [...this.fit.levels];
  }

  declare predict: {
    (data: Data | undefined, options: ProbsOptions): LevelPrediction;
    (data?: Data, options?: ClassOptions): Classes;
  } & Model["predict"];

  declare predictEach: {
    (
      source: Data | StreamSource,
      visit: (probabilities: LevelPrediction, firstRow: number) => void,
      options: ProbsOptions,
    ): Promise<void>;
    (
      source: Data | StreamSource,
      visit: (classes: Classes, firstRow: number) => void,
      options?: ClassOptions,
    ): Promise<void>;
  } & Model["predictEach"];
}
