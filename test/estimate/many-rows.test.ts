import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fit } from "tildefit";

const recorded = JSON.parse(readFileSync(new URL("many-rows.json", import.meta.url), "utf8"));

/** The rows of many-rows.R. */
function simulate() {
  let state = 1;
  const draw = () => Array.from({ length: 30_000 }, () => (state = (16807 * state) % 2147483647) / 2147483647);
  const x = draw().map((u) => 2 * u - 1);
  const g = draw().map((u) => "abcde"[Math.floor(5 * u ** 2)]);
  const z = draw().map((u) => (u < 0.001 ? 250 : 0));
  const w = Object.fromEntries(Array.from({ length: 12 }, (_, j) => [`w${j + 1}`, draw()]));
  const eta = x.map((_, i) => 0.6 * x[i] + (g[i] === "b" ? 0.3 : 0) + z[i] / 250 + 0.2 * w.w1[i]);
  const first = draw();
  const amount = draw().map((u, i) => (-Math.exp(eta[i]) * Math.log(first[i] * u)) / 2);
  const binary = draw().map((u, i) => Number(u < 1 / (1 + Math.exp(1 - eta[i]))));
  const count = draw().map((u, i) => Math.floor(-3 * Math.exp(eta[i]) * Math.log(u)));
  const inflated = draw().map((u, i) => (u < 0.7 + 0.1 * x[i] ? count[i] : 0));
  return { x, g, z, ...w, amount, binary, count, inflated };
}

const data = simulate();

test.each(recorded)("$call has R's answer at its tightest tolerance", ({ call, estimates, stdErrors, logLik }) => {
  const model = fit(call, data);
  const rows = model.tidy().slice(0, estimates.length);
  expect([model.coefficients.values.length, model.warnings]).toEqual([estimates.length, []]);
  rows.forEach(({ term, estimate, stdError }, j) => {
    expect(Math.abs(estimate - estimates[j]) / stdErrors[j], term).toBeLessThan(1e-3);
    expect(Math.abs(stdError / stdErrors[j] - 1), term).toBeLessThan(2e-3);
  });
  if (logLik !== null) expect(model.logLik).toBeCloseTo(logLik, 3);
});
