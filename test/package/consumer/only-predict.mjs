import { loadModel } from "tildefit/predict";
import fixtures from "./fixtures.mjs";

console.log(
  JSON.stringify(
    fixtures.map(({ text, rows }) => [...loadModel(text).predict(rows, { type: "response", onWarning() {} })]),
  ),
);
