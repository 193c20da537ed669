import type { DataFrame } from "../data/frame";
import type { Chunk } from "../design/model-frame";
import { evaluateNewRows, type NewRowsContext } from "../design/new-rows";
import type { Fit } from "./fit";

/** New rows, with all that a fit's linear predictors read, and the frame's `inputs` of these names. */
export function newRowsOf(
  { frame, predictors, random }: Pick<Fit, "frame" | "predictors" | "random">,
  data: DataFrame,
  context: NewRowsContext,
  inputs: readonly string[] = [],
): Chunk {
  const designs = predictors.map(({ design }) => design);
  const blocks = predictors
    .flatMap((predictor) => predictor.blocks ?? [])
    .map(({ factor, times }) => ({ factors: [factor], numbers: times === undefined ? [] : [times] }));
  const newGroups = random?.allowsNewGroups ? "allowed" : "refused";
  return evaluateNewRows(frame, designs, data, random ? { ...context, newGroups } : context, inputs, blocks);
}
