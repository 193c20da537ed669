// node race-side.js FOLDER: tildefit's side of the race, in a process of its own and on new arrays every round.
import { join } from "node:path";
import { factor, fit, run } from "tildefit";
import { readCsv } from "tildefit/node";
import { bestSeconds, readColumns, readMeta } from "./peers.js";

const folder = process.argv[2];
const { call, family, answer: code, fromFile, repeat, rounds } = readMeta(folder);
let answer;

function answerOf(model) {
  if (code) return run(`unname(${code})`, { m: model }).value;
  const slope = model.tidy().find(({ term }) => term === "x1");
  return family.endsWith("mixture") ? [model.logLik] : [slope.estimate, slope.stdError];
}

function fitAll(datasets) {
  for (const data of datasets) answer = answerOf(fit(call, data ?? readCsv(join(folder, "rows.csv"))));
}

const freshData = () => (fromFile ? undefined : readColumns(folder, (text, levels) => factor(text, { levels })));
const seconds = bestSeconds(fitAll, () => Array.from({ length: repeat }, freshData), rounds) / repeat;
console.log(JSON.stringify({ seconds, answer }));
