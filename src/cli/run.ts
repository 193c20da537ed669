import { existsSync } from "node:fs";
import { basename, dirname, parse, resolve } from "node:path";
import type { Files } from "../language/session";
import { readBytes, readText, withFile, writeAtomically } from "../node/files";
import { run } from "../node/main";
import { checkOutput, readStandardInput } from "./input";
import { loadPlotting, savePlots } from "./pictures";
import { jsonLine, note, print, showWarning } from "./terminal";

/** Files are read from the current folder, or else from `fallback`, and written to the current folder. */
export function filesFrom(fallback: string): Files {
  return {
    read(path) {
      const beside = resolve(fallback, path);
      const found = !existsSync(path) && existsSync(beside) ? beside : path;
      return withFile(found, () => readBytes(found));
    },
    write: writeAtomically,
  };
}

export async function runCommand(path: string, flags: { json?: boolean; report?: string }): Promise<void> {
  checkOutput(flags.report, [path]);
  const plotting = flags.report === undefined ? undefined : await loadPlotting();
  const script = path === "-" ? await readStandardInput() : readText(path, showWarning);
  const options = { files: filesFrom(dirname(path)), onWarning: showWarning, onOutput: flags.json ? undefined : print };
  const result = run(script, {}, options);
  if (flags.json) print(jsonLine(result.value));
  if (!plotting) return savePlots(result.plots, path === "-" ? "plot" : parse(path).name);
  writeAtomically(flags.report!, plotting.toHtml(result, { title: path === "-" ? "Report" : basename(path) }));
  note(`Saved ${flags.report}`);
}
