export { TildefitError } from "../errors";
export { loadModel, type Scorer, type ScorerOptions } from "./scorer";
export type { Data } from "../data/convert";
export type { Classes, LevelPrediction, Predicted, Prediction } from "../fitted/predict";
