import type { ContextOptions } from "../context";
import { toFrame } from "../data/convert";
import { formatCsv } from "../data/csv/write";
import { takeRows } from "../data/frame";
import type { Classes, Predicted } from "../fitted/predict";
import type { PredictOptions } from "../models/predicting";
import { readModel } from "../node/models";
import { withRows, type ReadingFlags } from "./input";
import { jsonLine, print, waitForReader } from "./terminal";

interface PredictFlags extends ReadingFlags, Omit<PredictOptions, keyof ContextOptions> {
  readonly json?: boolean;
}

const ROWS_PER_WRITE = 10_000;

/** With a value for each level, the columns are `fit.Low`, `fit.High` and so on. */
function columnsOf(predictions: Predicted, seFit = false): [string, Float64Array | Classes][] {
  if (predictions instanceof Float64Array || Array.isArray(predictions)) return [["fit", predictions]];
  const fields = (["fit", "seFit", "lower", "upper"] as const).filter((field) => seFit || field !== "seFit");
  return fields.flatMap((field): [string, Float64Array][] => {
    if ("levels" in predictions)
      return predictions[field]?.map((values, j) => [`${field}.${predictions.levels[j]}`, values]) ?? [];
    return predictions[field] ? [[field, predictions[field]]] : [];
  });
}

export async function predictCommand(modelPath: string, paths: readonly string[], flags: PredictFlags): Promise<void> {
  const { type, p, seFit, interval, level, weights, newLevels, allowNewLevels, json } = flags;
  const reForm = flags.reForm === "NA" ? false : flags.reForm;
  const model = readModel(modelPath);
  let header = true;
  const write = (predictions: Predicted): void => {
    const frame = toFrame(new Map(columnsOf(predictions, seFit)));
    for (let start = 0; header || start < frame.rowCount; start += ROWS_PER_WRITE, header = false) {
      const length = Math.min(ROWS_PER_WRITE, frame.rowCount - start);
      const part = takeRows(
        frame,
        Int32Array.from({ length }, (_, row) => start + row),
      );
      print(json ? part.toRows().map(jsonLine).join("") : formatCsv(part, { header, exact: true }));
    }
  };
  waitForReader();
  await withRows(paths, flags, (rows, options) =>
    model.predictEach(rows, write, {
      ...options,
      type,
      p,
      seFit,
      interval,
      level,
      weights,
      newLevels,
      allowNewLevels,
      reForm,
    }),
  );
}
