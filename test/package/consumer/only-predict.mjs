import { loadModel } from "tildefit/predict";
import fixtures from "./fixtures.mjs";

const predictions = fixtures.map(({ text, rows, type }) => loadModel(text).predict(rows, { type, onWarning() {} }));
const plain = (_, x) => (x instanceof Float64Array ? Array.from(x, (y) => (Number.isFinite(y) ? y : String(y))) : x);
console.log(`scores: ${JSON.stringify(predictions, plain)}`);
