import assert from "node:assert/strict";
import { createRequire } from "node:module";

const load = process.argv[2] === "import" ? (name) => import(name) : createRequire(import.meta.url);
const [main, node, plot, parquet, sql, predict] = await Promise.all(
  ["", "/node", "/plot", "/parquet", "/sql", "/predict"].map((entry) => load(`tildefit${entry}`)),
);

assert.throws(() => node.readCsv("absent.csv"), main.TildefitError);
assert.throws(() => plot.toSvg({}), main.TildefitError);
await assert.rejects(async () => main.fitAsync("lm(y ~ x)", parquet.parquetFile("absent.parquet")), main.TildefitError);
assert.throws(() => sql.sqlTable({}), main.TildefitError);
assert.throws(() => predict.loadModel("{}"), main.TildefitError);
console.log(plot.toSvg(main.run("hist(x)", { x: [1, 2, 2, 3] }).plots[0]));
