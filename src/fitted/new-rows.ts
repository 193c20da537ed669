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
  const blocks = predictors.flatMap((predictor) => predictor.blocks ?? []);
  const slots = blocks.map(({ factor, times }) => ({ factors: [factor], numbers: times === undefined ? [] : [times] }));
  // As in fixest, a level of an absorbed factor that has no effect makes a prediction missing.
  const allowsNew = random ? random.allowsNewGroups : context.newLevels !== "error";
  const newGroups = allowsNew ? "allowed" : random && "refused";
  const chunk = evaluateNewRows(
    frame,
    designs,
    data,
    blocks.length > 0 ? { ...context, newGroups } : context,
    inputs,
    slots,
  );
  for (const { factor, effects } of random || context.newLevels === "missing" ? [] : blocks) {
    const row = chunk.codes[factor].findIndex((code) => Number.isNaN(effects[code] ?? NaN));
    if (row < 0) continue;
    const message = `The prediction is NA where the level of an absorbed factor is missing, new or was dropped, first in row ${(context.firstRow ?? 0) + row + 1}.`;
    context.warn("not-estimable", message);
    break;
  }
  return chunk;
}
