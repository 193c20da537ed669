// node race-side.js FOLDER: tildefit's side of the race, in a process of its own and on new arrays every round.
import { factor, fit } from "tildefit";
import { bestSeconds, readColumns, readMeta } from "./peers.js";

const folder = process.argv[2];
const { call, family, repeat } = readMeta(folder);
let answer;

function fitAll(datasets) {
  for (const data of datasets) {
    const model = fit(call, data);
    const slope = model.tidy().find(({ term }) => term === "x1");
    answer = family.endsWith("mixture") ? [model.logLik] : [slope.estimate, slope.stdError];
  }
}

const freshData = () => readColumns(folder, (text, levels) => factor(text, { levels }));
const seconds = bestSeconds(fitAll, () => Array.from({ length: repeat }, freshData)) / repeat;
console.log(JSON.stringify({ seconds, answer }));
