import { toFrame } from "../data/convert";
import { formatCsv } from "../data/csv/write";
import { takeRows } from "../data/frame";
import type { PredictOptions } from "../models/predicting";
import { readModel } from "../node/models";
import { withRows, type ReadingFlags } from "./input";
import { jsonLine, print, waitForReader } from "./terminal";

interface PredictFlags extends ReadingFlags, Pick<PredictOptions, "type" | "seFit" | "interval" | "level" | "weights"> {
  readonly json?: boolean;
}

const ROWS_PER_WRITE = 10_000;

export async function predictCommand(modelPath: string, paths: readonly string[], flags: PredictFlags): Promise<void> {
  const { type, seFit, interval, level, weights, json } = flags;
  const model = readModel(modelPath);
  let header = true;
  const write = (predictions: Float64Array | object): void => {
    const columns = predictions instanceof Float64Array ? [["fit", predictions]] : Object.entries(predictions);
    const frame = toFrame(new Map(columns.filter(([name]) => seFit || name !== "seFit") as [string, Float64Array][]));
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
    model.predictEach(rows, write, { ...options, type, seFit, interval, level, weights }),
  );
}
