// Runs the other side of a comparison, on columns written to a temporary folder.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const home = process.env.PEERS ?? join(homedir(), ".cache", "tildefit-peers");
export const rscript = join(home, "r/bin/Rscript");
export const python = join(home, "py/bin/python");
export const hasPeers = existsSync(rscript);

export const benchFile = (name) => fileURLToPath(new URL(name, import.meta.url));

/** The JSON on a program's last line of output. */
export function ask(program, ...args) {
  // These two variables hold OpenBLAS to slower kernels, and the peers should have their best.
  const env = { ...process.env, OPENBLAS_CORETYPE: undefined, OPENBLAS_L2_SIZE: undefined };
  const output = execFileSync(program, args, { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
  return JSON.parse(output.trim().split("\n").at(-1));
}

export const rowCountOf = ({ y }) => (y.codes ?? y).length;

/** Calls `work` with a folder that holds each column as raw doubles, and `meta.json`. */
export function withColumns(columns, meta, work) {
  const folder = mkdtempSync(join(tmpdir(), "tildefit-bench-"));
  try {
    const levels = {};
    for (const [name, column] of Object.entries(columns)) {
      writeFileSync(join(folder, name), column.codes ?? column);
      levels[name] = column.levels ?? [];
    }
    writeFileSync(join(folder, "meta.json"), JSON.stringify({ ...meta, n: rowCountOf(columns), columns: levels }));
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const readMeta = (folder) => JSON.parse(readFileSync(join(folder, "meta.json"), "utf8"));

/** New arrays from such a folder. `ofText` makes a categorical column from its text and levels. */
export function readColumns(folder, ofText) {
  const { n, columns } = readMeta(folder);
  const entries = Object.entries(columns).map(([name, levels]) => {
    const bytes = readFileSync(join(folder, name));
    const values = new Float64Array(bytes.buffer, bytes.byteOffset, n);
    return [
      name,
      levels.length > 0
        ? ofText(
            Array.from(values, (code) => levels[code]),
            levels,
          )
        : values,
    ];
  });
  return Object.fromEntries(entries);
}

/** The best of up to so many rounds, or of fewer if they take five seconds. `prepare` is not timed. */
export function bestSeconds(work, prepare = () => undefined, rounds = 5) {
  const times = [];
  while (times.length < rounds && times.reduce((sum, time) => sum + time, 0) < 5) {
    const input = prepare();
    globalThis.gc?.();
    const start = performance.now();
    work(input);
    times.push((performance.now() - start) / 1000);
  }
  return Math.min(...times);
}

export const figure = (value, digits = 3) => value.toLocaleString("en", { maximumSignificantDigits: digits });
export const milliseconds = (seconds) => figure(1000 * seconds);

/** Starts a table in the Markdown of the docs, and gives the function that prints a row. */
export function table(...headings) {
  const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
  console.log();
  row(...headings);
  row(...headings.map(() => "---"));
  return row;
}
