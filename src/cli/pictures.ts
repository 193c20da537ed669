import { existsSync, writeFileSync } from "node:fs";
import { TildefitError } from "../errors";
import { withFile } from "../node/files";
import type * as Plotting from "../plot/node";
import type { Figure } from "../report/plots/figure";
import { note } from "./terminal";

export async function loadPlotting(): Promise<typeof Plotting> {
  return import("../plot/node").catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== "ERR_MODULE_NOT_FOUND") throw cause;
    const message = "Plots and reports need two more packages: npm install @observablehq/plot linkedom";
    throw new TildefitError("missing-package", message, { cause });
  });
}

/** Saves each figure in the current folder as `stem-1.svg`, or under the next number that is free. */
export async function savePlots(figures: readonly Figure[], stem: string): Promise<void> {
  let number = 1;
  for (const figure of figures) {
    const svg = (await loadPlotting()).toSvg(figure);
    while (existsSync(`${stem}-${number}.svg`)) number++;
    const path = `${stem}-${number}.svg`;
    withFile(path, () => writeFileSync(path, svg, { flag: "wx" }));
    note(`Saved ${path}`);
  }
}
