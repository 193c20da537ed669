// What a product that embeds tildefit relies on.
/* global AbortController, clearInterval, setImmediate, setInterval */
import assert from "node:assert/strict";
import { checkCall, fit, fitAsync, glm, likelihood, loadModel, maximize, quoteName, update } from "tildefit";

const rows = Array.from({ length: 500_000 }, (_, i) => ({ x: i % 7, g: "abc"[i % 3], y: (i % 7) + (i % 5) }));
const call = "glm(y ~ x + g, poisson)";

let turns = 0;
const timer = setInterval(() => turns++);
const model = await fitAsync(call, rows);
clearInterval(timer);
assert.ok(turns > 0, "the event loop turns during a fit");
assert.equal(JSON.stringify(model), JSON.stringify(fit(call, rows)));

const controller = new AbortController();
setImmediate(() => controller.abort());
await assert.rejects(fitAsync(call, rows, { signal: controller.signal }), { code: "cancelled" });

const loaded = loadModel(JSON.stringify(model));
assert.deepEqual(
  [loaded.kind, loaded.formula, loaded.family.link, loaded.terms],
  ["glm", "y ~ x + g", "log", ["x", "g"]],
);
assert.deepEqual(loaded.inputs, [
  { name: "x", type: "number" },
  { name: "g", type: "text", levels: ["a", "b", "c"] },
]);
assert.deepEqual(loaded.coefficientTerms[3].levels, { g: "c" });
assert.deepEqual(update(model, ". ~ . - g").terms, ["x"]);

// The kinds with loops of their own do the same.
const panel = rows
  .slice(0, 50_000)
  .map((row, i) => ({ ...row, id: i % 101, z: Math.sin(i), y: row.y + (i % 101) / 9 }));
for (const [text, inputs] of [
  ["coxph(Surv(y + 1) ~ z + strata(g))", "z g"],
  ["lmer(y ~ z + (1 | id))", "z id"],
  ["feols(y ~ z | id + g)", "z id g"],
  ["cv.glmnet(y ~ z + x)", "z x"],
]) {
  const stop = new AbortController();
  setImmediate(() => stop.abort());
  await assert.rejects(fitAsync(text, panel, { signal: stop.signal }), { code: "cancelled" });
  const fitted = await fitAsync(text, panel);
  assert.equal(JSON.stringify(fitted), JSON.stringify(fit(text, panel)));
  assert.deepEqual(
    new Set(loadModel(JSON.stringify(fitted)).inputs.map(({ name }) => name)),
    new Set(inputs.split(" ")),
  );
  assert.deepEqual(update(fitted, ". ~ . + x").terms, ["z", "x"]);
}

const faults = checkCall(`lm(y ~ ${quoteName("floor area")} + z)`, ["y", "floor area"]);
assert.deepEqual(
  faults.map(({ code, column }) => [code, column]),
  [["unknown-column", 23]],
);

const batch = [{ x: 1, g: "a" }, { x: 1, g: "new" }, { g: "a" }];
assert.throws(() => loaded.predict(batch), { code: "new-level", row: 2, columnName: "g" });
assert.deepEqual(Array.from(loaded.predict(batch, { newLevels: "missing" }), Number.isNaN), [false, true, true]);

const data = rows.slice(0, 100);
const own = glm("y ~ x", { data, family: "gaussian", method: (objective, start) => maximize(objective, start) });
assert.ok(Math.abs(likelihood("y ~ x", { data }).value(own.coefficients.values) - own.logLik) < 1e-9);

console.log("embedded");
