// node bench/race.js [WORKLOAD…] [--seed N] [--all-peers]
// Times tildefit beside the fastest native libraries, from columns in memory to estimates and standard errors.
import { parseArgs } from "node:util";
import { ask, benchFile, hasPeers, milliseconds, python, rscript, withColumns } from "./peers.js";
import { random, workloads } from "./workloads.js";

const options = { seed: { type: "string", default: "1" }, "all-peers": { type: "boolean" } };
const { values: flags, positionals } = parseArgs({ allowPositionals: true, options });

const timePeer = (peer, folder) =>
  ["glum", "statsmodels", "sklearn"].includes(peer)
    ? ask(python, benchFile("peers.py"), folder, peer)
    : ask(rscript, benchFile("peers.R"), folder, peer);

/** A slope and its standard error must match. A mixture's log-likelihood must be no lower. */
const agrees = (ours, [value, stdError]) =>
  stdError === undefined
    ? ours[0] >= value - 0.01
    : Math.abs(ours[0] - value) < 0.02 * stdError && Math.abs(ours[1] / stdError - 1) < 0.01;

if (!hasPeers) console.log("Timing tildefit alone. bench/install-peers installs R and Python to race against.");
for (const name of positionals.length > 0 ? positionals : Object.keys(workloads)) {
  const { make, family, call, repeat = 1, peers, quick } = workloads[name];
  const { formula, columns } = make(random(Number(flags.seed)));
  withColumns(columns, { formula, family, call: call(formula), repeat }, (folder) => {
    const ours = ask(process.execPath, "--expose-gc", benchFile("race-side.js"), folder);
    const raced = hasPeers ? peers.slice(0, flags["all-peers"] ? undefined : quick) : [];
    const [best] = raced.map((peer) => ({ peer, ...timePeer(peer, folder) })).sort((a, b) => a.seconds - b.seconds);
    const same = !best || agrees(ours.answer, best.answer);
    const against = best && `${best.peer} ${milliseconds(best.seconds)}: ${(best.seconds / ours.seconds).toFixed(1)}x`;
    const size = `${columns.y.length} rows`.padStart(13);
    console.log(
      name.padEnd(17),
      size,
      milliseconds(ours.seconds).padStart(10),
      against ?? "",
      same ? "" : "ANSWER DIFFERS",
    );
    if (!same) process.exitCode = 1;
  });
}
