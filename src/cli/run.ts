import { existsSync } from "node:fs";
import { basename, dirname, parse, resolve } from "node:path";
import type { Files } from "../language/session";
import { readBytes, readText, withFile, writeAtomically } from "../node/files";
import { run } from "../node/main";
import { readStandardInput } from "./input";
import { checkOutput, holdSignals, writeUninterrupted } from "./output";
import { loadPlotting, savePlots } from "./pictures";
import { jsonLine, note, print, showWarning } from "./terminal";

/**
 * Files are read from the current folder, or else from beside the script, and written to the current folder. The
 * report may replace none of them, and none may replace the script.
 */
export function scriptFiles(script = "-", report?: string): Files {
  return {
    read(path) {
      const beside = resolve(dirname(script), path);
      const found = !existsSync(path) && existsSync(beside) ? beside : path;
      checkOutput(report, [resolve(found)]);
      return withFile(found, () => readBytes(found));
    },
    write(path, text) {
      checkOutput(path, [script]);
      checkOutput(report, [resolve(path)], "written by the script");
      const release = holdSignals(path);
      try {
        writeAtomically(path, text);
      } finally {
        release();
      }
    },
  };
}

export async function runCommand(path: string, flags: { json?: boolean; report?: string }): Promise<void> {
  checkOutput(flags.report, [path]);
  const plotting = flags.report === undefined ? undefined : await loadPlotting();
  const script = path === "-" ? await readStandardInput() : readText(path, showWarning);
  const options = {
    files: scriptFiles(path, flags.report),
    onWarning: showWarning,
    onOutput: flags.json ? undefined : print,
  };
  const result = run(script, {}, options);
  if (flags.json) print(jsonLine(result.value));
  if (!plotting) return savePlots(result.plots, path === "-" ? "plot" : parse(path).name);
  const page = plotting.toHtml(result, { title: path === "-" ? "Report" : basename(path) });
  await writeUninterrupted(flags.report!, () => writeAtomically(flags.report!, page));
  note(`Saved ${flags.report}`);
}
