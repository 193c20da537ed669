import { createInterface } from "node:readline";
import { version } from "../../package.json";
import type { RunResult } from "../language/run";
import { run } from "../node/main";
import { isUnfinished } from "../parser/parse";
import { savePlots } from "./pictures";
import { scriptFiles } from "./run";
import { print, showError, showWarning } from "./terminal";

const QUIT = /^\s*(q|quit)\(.*\)\s*$/;

/** Reads statements and prints their values, until `q()` or Ctrl-D. */
export async function prompt(): Promise<void> {
  let state: Pick<RunResult, "variables" | "plots"> = { variables: {}, plots: [] };
  let text = "";
  const completer = (line: string): [string[], string] => {
    const [word] = /[\p{L}\p{N}._]*$/u.exec(line)!;
    return [Object.keys(state.variables).filter((name) => name.startsWith(word)), word];
  };
  const lines = createInterface({ input: process.stdin, output: process.stdout, completer });
  let open = true;
  const ask = (): void => {
    lines.setPrompt(text ? "+ " : "> ");
    if (open) lines.prompt();
  };
  lines.on("close", () => (open = false));
  lines.on("SIGINT", () => {
    text = "";
    lines.write(null, { ctrl: true, name: "e" });
    lines.write(null, { ctrl: true, name: "u" });
    print("\n");
    ask();
  });

  async function evaluate(script: string): Promise<void> {
    const before = state.plots;
    // In raw mode, Ctrl-C would wait for the end of a long fit.
    if (open && lines.terminal) process.stdin.setRawMode(false);
    try {
      state = run(script, state.variables, {
        files: scriptFiles(),
        plots: before,
        onOutput: print,
        onWarning: showWarning,
      });
      const drawn = state.plots.filter((figure) => !before.includes(figure));
      await savePlots(drawn, "plot");
    } catch (error) {
      showError(error);
    }
    if (open && lines.terminal) process.stdin.setRawMode(true);
  }

  print(`tildefit ${version}. Start with d <- read.csv("file.csv"). Type q() to quit.\n`);
  ask();
  for await (const line of lines) {
    if (!text && QUIT.test(line)) break;
    text += `${line}\n`;
    if (!isUnfinished(text)) {
      await evaluate(text);
      text = "";
    }
    ask();
  }
  lines.close();
}
