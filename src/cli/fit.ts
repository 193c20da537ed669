import { basename } from "node:path";
import { writeAtomically } from "../node/files";
import { fitAsync, modelPlots } from "../node/main";
import { saveModel } from "../node/models";
import { withRows, type ReadingFlags } from "./input";
import { checkOutput, writeUninterrupted } from "./output";
import { loadPlotting } from "./pictures";
import { jsonLine, note, print } from "./terminal";

interface FitFlags extends ReadingFlags {
  readonly json?: boolean;
  readonly save?: string;
  readonly report?: string;
}

export async function fitCommand(call: string, paths: readonly string[], flags: FitFlags): Promise<void> {
  const { json, save, report } = flags;
  for (const output of [save, report]) checkOutput(output, paths);
  if (save !== undefined) checkOutput(report, [save], "also the file of --save");
  const plotting = report === undefined ? undefined : await loadPlotting();
  const model = await withRows(paths, flags, (rows, options) => fitAsync(call, rows, { ...options, onTrace: note }));
  const { warnings } = model;
  if (save !== undefined) await writeUninterrupted(save, () => saveModel(model, save));
  print(json ? jsonLine({ coefficients: model.tidy(), ...model.glance(), warnings }) : `${model.summary()}\n`);
  if (!plotting) return;
  const plots = modelPlots(model);
  const steps = [{ code: call, output: `${model.summary()}`, warnings, plotCount: plots.length }];
  const page = plotting.toHtml({ steps, plots }, { title: paths.map((path) => basename(path)).join(", ") });
  await writeUninterrupted(report!, () => writeAtomically(report!, page));
  note(`Saved ${report}`);
}
