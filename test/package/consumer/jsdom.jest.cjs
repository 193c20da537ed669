/* global expect, test */
const { fit, fitAsync, loadModel } = require("tildefit");

const rows = Array.from({ length: 100_000 }, (_, i) => ({ x: i % 7, y: (i % 7) + Math.sin(i) + 9 * (i % 2) }));

test.each(["lm(y ~ x)", "glm(y ~ x, mixture(gaussian))"])("%s is saved and loaded", (call) => {
  const model = fit(call, rows.slice(0, 200));
  expect(loadModel(JSON.stringify(model)).summary()).toBe(model.summary());
});

test("a fit can pause", async () => {
  expect((await fitAsync("lm(y ~ x)", rows)).nobs).toBe(rows.length);
}, 60_000);
