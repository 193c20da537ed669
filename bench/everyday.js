// node --expose-gc bench/everyday.js [PATTERN] [--seed N] [--alone]: times everyday jobs beside R doing the same.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { formatCsv, run } from "tildefit";
import { jobColumns, jobs } from "./jobs.js";
import {
  ask,
  benchFile,
  bestSeconds,
  figure,
  hasPeers,
  milliseconds,
  readColumns,
  rscript,
  table,
  withColumns,
} from "./peers.js";
import { random } from "./workloads.js";

const options = { seed: { type: "string", default: "1" }, alone: { type: "boolean" } };
const { values: flags, positionals } = parseArgs({ allowPositionals: true, options });
const isWanted = (name) => new RegExp(positionals[0] ?? "").test(name);
const withR = hasPeers && !flags.alone;
const columnsOf = (rows) => jobColumns(random(Number(flags.seed)), rows);

const row = table("Job", "Rows", "tildefit, ms", "R, ms", "Times as fast");

function report(name, rows, ours, theirs) {
  const against = withR && theirs ? theirs() : undefined;
  const comparison = against ? [milliseconds(against), figure(against / ours, 2)] : ["", ""];
  row(name, rows ? figure(rows) : "", milliseconds(ours), ...comparison);
}

for (const [name, { rows, setup, r, prepare = (data) => data, ours }] of Object.entries(jobs)) {
  if (!isWanted(name)) continue;
  withColumns(columnsOf(rows), { setup, r }, (folder) => {
    const d = readColumns(folder, (text) => text);
    const input = ours ? prepare(d) : { d, ...(setup && run(setup, { d }).variables) };
    const seconds = bestSeconds(() => (ours ? ours(input) : run(r, input)));
    report(name, rows, seconds, () => ask(rscript, benchFile("everyday.R"), folder));
  });
}

const timeProgram = (program, ...args) => bestSeconds(() => execFileSync(program, args, { stdio: "ignore" }));

if (isWanted("the command on a CSV")) {
  const { y, x1, x2, x3, w, g, h } = columnsOf(1e6);
  const rounded = (column) => column.map((x) => Number(x.toFixed(4)));
  withColumns({ y, x1: rounded(x1), x2: rounded(x2), x3: rounded(x3), w, g, h }, {}, (folder) => {
    const file = join(folder, "rows.csv");
    writeFileSync(file, formatCsv(readColumns(folder, (text) => text)));
    const call = "glm(y ~ x1 + x2 + x3 + g + h, family = poisson";
    const ours = timeProgram(process.execPath, benchFile("../dist/cli.js"), "fit", `${call})`, file);
    report("the command on a CSV", 1e6, ours, () =>
      timeProgram(rscript, "-e", `summary(${call}, data = read.csv("${file}")))`),
    );
  });
}

if (isWanted("import")) {
  const script = 'const start = performance.now(); await import("tildefit"); console.log(performance.now() - start)';
  const times = Array.from({ length: 10 }, () => ask(process.execPath, "--input-type=module", "-e", script));
  report("import", 0, Math.min(...times) / 1000);
}
