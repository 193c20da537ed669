// node bench/race.js [WORKLOAD…] [--seed N] [--all-peers] [--first]
// Times tildefit beside the fastest native libraries, from columns in memory or a file to estimates and standard errors.
// Each side gives its best of five rounds, or with --first the first fit of a process that has loaded its library.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import {
  ask,
  benchFile,
  figure,
  hasPeers,
  milliseconds,
  python,
  rowCountOf,
  rscript,
  table,
  withColumns,
} from "./peers.js";
import { random, workloads } from "./workloads.js";

const options = {
  seed: { type: "string", default: "1" },
  "all-peers": { type: "boolean" },
  first: { type: "boolean" },
};
const { values: flags, positionals } = parseArgs({ allowPositionals: true, options });

const FIRST_FITS = ["file", "dense", "factors", "claims", "wide", "linear", "negbin", "medium"];
const names = positionals.length > 0 ? positionals : flags.first ? FIRST_FITS : Object.keys(workloads);

const byTime = (results) => results.sort((a, b) => a.seconds - b.seconds);

/** A first fit has no best round, so it is the median of three processes. */
const time = (...command) => (flags.first ? byTime([1, 2, 3].map(() => ask(...command)))[1] : ask(...command));

const timePeer = (peer, folder) =>
  ["glum", "statsmodels", "sklearn"].includes(peer)
    ? time(python, benchFile("peers.py"), folder, peer)
    : time(rscript, benchFile("peers.R"), folder, peer);

/** A slope and its standard error must match, and so must the end of a path. A mixture's log-likelihood must be no lower. */
function agrees(ours, { peer, answer: [value, other] }) {
  if (other === undefined) return ours[0] >= value - 0.01;
  const tolerance = peer === "glmnet" ? 0.01 * value : 0.02 * other;
  return Math.abs(ours[0] - value) < tolerance && Math.abs(ours[1] / other - 1) < 0.01;
}

/** A file in the manner of R's write.csv, which quotes names and labels. */
function writeCsv(file, columns) {
  const cellOf = (x, row) => (x.codes ? `"${x.levels[x.codes[row]]}"` : Number(x[row].toPrecision(7)));
  const header = Object.keys(columns).map((name) => `"${name}"`);
  const rows = Array.from(columns.y, (_, row) => Object.values(columns).map((x) => cellOf(x, row)));
  writeFileSync(file, [header, ...rows].map((cells) => `${cells.join(",")}\n`).join(""));
}

if (!hasPeers) console.log("Timing tildefit alone. bench/install-peers installs R and Python to race against.");
const row = table("Workload", "Model", "Rows", "tildefit, ms", "Fastest peer, ms", "Times as fast");
for (const name of names) {
  const { about, make, family, call, answer, fromFile = false, repeat = 1, peers, quick } = workloads[name];
  const { formula, columns } = make(random(Number(flags.seed)));
  const counts = flags.first ? { repeat: 1, rounds: 1 } : { repeat, rounds: 5 };
  withColumns(columns, { formula, family, call: call(formula), answer, fromFile, ...counts }, (folder) => {
    if (fromFile) writeCsv(join(folder, "rows.csv"), columns);
    const ours = time(process.execPath, "--expose-gc", benchFile("race-side.js"), folder);
    const raced = hasPeers ? peers.slice(0, flags["all-peers"] ? undefined : quick) : [];
    const [best] = byTime(raced.map((peer) => ({ peer, ...timePeer(peer, folder) })));
    const against = best && [`${best.peer}, ${milliseconds(best.seconds)}`, figure(best.seconds / ours.seconds, 2)];
    row(`\`${name}\``, about, figure(rowCountOf(columns), 2), milliseconds(ours.seconds), ...(against ?? []));
    if (!best || agrees(ours.answer, best)) return;
    console.error(`The answers differ: ${ours.answer} and ${best.answer}.`);
    process.exitCode = 1;
  });
}
