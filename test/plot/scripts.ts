import { readFileSync } from "node:fs";
import { run, type Figure, type RunResult, type Variables } from "../../src/index";
import type { Layer } from "../../src/report/plots/figure";

const files = { read: (path: string) => readFileSync(new URL(`../data/${path}`, import.meta.url), "utf8") };

/** Runs a script that may read the files of test/data. */
export const script = (text: string, variables: Variables = {}): RunResult => run(text, variables, { files });

/** The layers of one kind. */
export function layersOf<Kind extends Layer["kind"]>(figure: Figure, kind: Kind): (Layer & { kind: Kind })[] {
  return figure.layers.filter((layer): layer is Layer & { kind: Kind } => layer.kind === kind);
}
