import { createContext } from "../context";
import { toFrame, type Data } from "../data/convert";
import type { SavedPart } from "../design/saved-part";
import { printable, TildefitError } from "../errors";
import type { Fit } from "../fitted/fit";
import { inputsOf, type ModelInput } from "../fitted/inputs";
import type { Classes, LevelPrediction, Predicted, Prediction } from "../fitted/predict";
import { fromFormat1 } from "../kinds/format-1";
import { fitToPredict, predictFrame, predictionRequest, type PredictOptions } from "../models/predicting";
import { loadFamily } from "../models/saved/family";
import { loadFit } from "../models/saved/fit";
import { openSaved } from "../models/saved/format";
import { loadPredictions } from "../models/saved/predictions";

/** The options of a scorer's `predict`: those of a model's, but that `weights` and `reForm` cannot be expressions. */
export interface ScorerOptions extends Omit<PredictOptions, "type" | "weights" | "reForm"> {
  readonly reForm?: false;
  /** One of the scorer's `types`. The default is the first. */
  readonly type?: string;
  readonly weights?: number | ArrayLike<number>;
}

/** A saved model that predicts, and no more. */
export interface Scorer {
  readonly kind: string;
  readonly formula: string;
  /** The raw columns that `predict` needs. */
  readonly inputs: ModelInput[];
  /** What it can predict, such as `"link"` and `"response"`. */
  readonly types: string[];
  predict(data: Data, options: ScorerOptions & { readonly type: "class" }): Classes;
  predict(data: Data, options: ScorerOptions & { readonly type: "probs" }): LevelPrediction;
  predict(
    data: Data,
    options: ScorerOptions & { readonly interval: "confidence" | "prediction" },
  ): Required<Prediction>;
  predict(data: Data, options: ScorerOptions & { readonly seFit: true }): Prediction;
  predict(data: Data, options?: ScorerOptions & { readonly seFit?: false; readonly interval?: "none" }): Float64Array;
  predict(data: Data, options?: ScorerOptions): Predicted;
}

function refuseExpression(): never {
  throw new TildefitError(
    "unsupported",
    "A scorer reads no expressions. Give weights as one number, or one for each row, and reForm as false.",
  );
}

function scorerOf(saved: SavedPart): Scorer {
  const kind = printable(saved.field("kind").text());
  const predictions = loadPredictions(saved.field("predictions"));
  const types = Object.keys(predictions);
  const conventions = { noun: `a model of the kind "${kind}"`, capabilities: [], predictions: () => predictions };
  const fit = loadFit(saved, { kind: kind as Fit["kind"], conventions, family: loadFamily(saved.field("family")) });
  function predict(data: Data, options: ScorerOptions = {}): Predicted {
    if (types.length === 0) throw new TildefitError("unsupported", `This ${kind} model has nothing to predict.`);
    if (data === undefined)
      throw new TildefitError("no-rows", "A saved model does not keep its rows. Give the rows to predict.");
    const request = predictionRequest(fit, options, refuseExpression);
    return predictFrame(fitToPredict(fit, options, refuseExpression), toFrame(data), request, createContext(options));
  }
  return { kind, formula: fit.formula, inputs: inputsOf(fit), types, predict: predict as Scorer["predict"] };
}

/** Reads what `JSON.stringify(model)` wrote, as text or parsed, for any kind of model. A damaged file is refused. */
export function loadModel(source: string | object): Scorer {
  return openSaved(source, fromFormat1, scorerOf);
}
