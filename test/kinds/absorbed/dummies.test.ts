import { describe, expect, it } from "vitest";
import * as tildefit from "../../../src";
import { feglm, feols, feolsAsync, fepois, fixef, glm, ivreg, lm, loadModel, run, vcovCL, vcovHC } from "../../../src";
import { createRandom } from "../../../src/numeric/random";
import { errorsOf, expectClose, silent } from "../../inference/helpers";

/** Workers at firms, in which a share of the rows is at a firm that `move` picks. */
function panel(n: number, firms: number, share: number, move?: (home: number) => number) {
  const random = createRandom(n);
  const draw = (of: (row: number) => number): number[] => Array.from({ length: n }, (_, row) => of(row));
  const worker = draw((row) => row % (n / 10));
  const firm = draw((row) => {
    const home = worker[row] % firms;
    return random.uniform() < share ? (move?.(home) ?? random.below(firms)) : home;
  });
  const [year, w, o] = [draw(() => random.below(4)), draw(() => 0.5 + random.uniform()), draw(() => random.uniform())];
  const effect = draw((row) => Math.sin(worker[row]) / 2 + Math.cos(firm[row]) / 2);
  const [x, z] = [draw((row) => effect[row] + random.normal()), draw(() => random.normal())];
  const p = draw((row) => z[row] + random.normal());
  const y = draw((row) => x[row] / 2 - p[row] + effect[row] + random.normal());
  const cost = draw((row) => -Math.exp(x[row] / 4 + effect[row]) * Math.log(random.uniform() * random.uniform()));
  const wins = draw((row) => 1 + random.below(4) + Number(x[row] > 0));
  return { worker, firm, year, w, o, x, z, p, y, cost, wins, count: cost.map((value) => Math.floor(3 * value)) };
}

const data = panel(400, 6, 0.3);
const DUMMIES = "factor(worker) + factor(firm) + factor(year)";

function expectSame(absorbed: tildefit.Model, full: tildefit.Model, tolerance = 1e-7): void {
  for (const row of absorbed.tidy()) {
    const other = full.tidy().find(({ term }) => term === row.term.replace("fit_", ""))!;
    expectClose([row.estimate, row.stdError], [other.estimate, other.stdError], tolerance);
  }
  expectClose([absorbed.deviance], [full.deviance], tolerance);
  const fitted = full.fitted();
  expect(Math.max(...absorbed.fitted().map((value, row) => Math.abs(value - fitted[row])))).toBeLessThan(
    10 * tolerance,
  );
}

function warningsOf(fit: (options: { onWarning: (warning: tildefit.Warning) => void }) => unknown): string {
  const messages: string[] = [];
  fit({ onWarning: ({ message }) => messages.push(message) });
  return messages.join("\n");
}

describe("the same model with dummies", () => {
  it.each([
    ["x | worker", "x + factor(worker)"],
    ["x + p | worker + firm + year", `x + p + ${DUMMIES}`],
    ["x | worker + firm^year", "x + factor(worker) + factor(paste(firm, year))"],
    ["poly(x, 4) * p | year + worker + firm + wins", `poly(x, 4) * p + factor(wins) + ${DUMMIES}`],
  ])("by least squares: %s", (absorbed, dummies) => {
    const options = { data, weights: "w", offset: "o" };
    expectSame(feols(`y ~ ${absorbed}`, options), lm(`y ~ ${dummies}`, options));
  });

  it.each([
    ["count", "poisson"],
    ["count", "quasipoisson"],
    ["cost", 'Gamma("log")'],
    ["cost", 'inverse.gaussian("log")'],
    ["count", "negative.binomial(3)"],
    ["cbind(wins, 6 - wins)", "binomial"],
    ["cbind(wins, 6 - wins)", 'binomial("cloglog")'],
  ])("%s by %s", (response, family) => {
    const fit = (call: string): tildefit.Model => tildefit.fit(call, data, silent);
    const rest = `family = ${family}, weights = wins, offset = o / 2`;
    expectSame(
      fit(`feglm(${response} ~ x + z | worker + firm + year, ${rest}, ssc = ssc(K.adj = FALSE))`),
      fit(`glm(${response} ~ x + z + ${DUMMIES}, ${rest}, epsilon = 1e-15, maxit = 200)`),
      1e-5,
    );
  });

  it("where Fisher scoring does not settle", () => {
    const options = {
      data: { ...data, cost: data.cost.map((value) => value ** 4) },
      family: tildefit.Gamma({ link: "log" }),
    };
    const full = glm(`cost ~ x + ${DUMMIES}`, { ...options, epsilon: 1e-15, maxit: 5000 });
    const absorbed = feglm("cost ~ x | worker + firm + year", { ...options, ssc: { kAdj: false } });
    expect(absorbed.iterations).toBeLessThan(30);
    expectClose(
      [absorbed.tidy()[0].estimate, absorbed.tidy()[0].stdError],
      [full.tidy()[1].estimate, full.tidy()[1].stdError],
      1e-5,
    );
  });

  it.each([30, 300, 1500])("with one row at x = -%d, far from its fit", (far) => {
    const rows = { ...data, x: data.x.with(7, -far), count: data.count.with(7, 1), w: data.w.with(7, 3 / far) };
    const residuals = fepois("count ~ x | worker + firm + year", { data: rows, weights: "w" }).residuals();
    // The scores of x and of that row's worker are zero at the maximum.
    for (const column of [rows.x, rows.worker.map((id) => Number(id === 7))])
      expect(residuals.reduce((sum, value, row) => sum + rows.w[row] * value * column[row], 0)).toBeCloseTo(0, 5);
  });

  it("with instruments, and their tests", () => {
    const absorbed = feols("y ~ x | worker + firm + year | p ~ z + o", { data, weights: "w" });
    const full = ivreg(`y ~ p + x + ${DUMMIES} | . - p + z + o`, { data, weights: "w" });
    expectSame(absorbed, full);
    const [own, others] = [absorbed, full].map(({ diagnostics }) => diagnostics.map(({ statistic }) => statistic));
    expectClose(own, others);
  });

  it("with robust covariances", () => {
    const [absorbed, full] = [feols("y ~ x | worker + firm + year", { data }), lm(`y ~ x + ${DUMMIES}`, { data })];
    const hetero = errorsOf(vcovHC(full, { type: "HC1" }))[1];
    expectClose(errorsOf(vcovHC(absorbed, { type: "HC1" })), [hetero]);
    expectClose([absorbed.withCovariance({ vcov: "hetero" }).tidy()[0].stdError], [hetero]);
    for (const cluster of ["~ firm", data.firm]) {
      const options = { cluster, type: "HC1", ...silent } as const;
      expectClose(errorsOf(vcovCL(absorbed, options)), [errorsOf(vcovCL(full, options))[1]]);
    }
  });

  it.each([
    ["anywhere", undefined],
    ["to the next firm", (home: number) => (home + 1) % 12],
  ])("when one row in a hundred moves %s", (_, move) => {
    const options = { data: panel(3000, 12, 0.01, move), ...silent };
    expectSame(
      feols("y ~ x | worker + firm + year", { ...options, ssc: { kExact: true } }),
      lm(`y ~ x + ${DUMMIES}`, options),
    );
    const full = glm(`wins ~ x + ${DUMMIES}`, { ...options, family: "poisson", epsilon: 1e-14 });
    expectSame(fepois("wins ~ x | worker + firm + year", { ...options, ssc: { kAdj: false } }), full, 1e-6);
  });
});

describe("effects", () => {
  it("are recovered along a chain of a thousand firms", () => {
    const worker = Array.from({ length: 4000 }, (_, row) => row >> 2);
    const firm = worker.map((_, row) => (row + 2) >> 2);
    const x = worker.map((_, row) => Math.sin(row * row));
    const y = x.map((value, row) => 2 * value + Math.cos(worker[row]) + firm[row] / 100);
    const model = feols("y ~ x | worker + firm", { data: { y, x, worker, firm }, ...silent });
    expectClose(model.coefficients.values, [2]);
    fixef(model).firm.values.forEach((effect, k) => expect(effect).toBeCloseTo(k / 100, 6));
    expect(() => feols("y ~ x | worker + firm", { data: { y, x, worker, firm }, fixefIter: 50 })).toThrow(
      /did not converge in 50/,
    );
  });

  it("have a reference in each connected set, which the summary counts", () => {
    const model = feols("y ~ x | worker + firm", { data: panel(400, 6, 0) });
    expect(fixef(model).firm.values).toEqual([0, 0, 0, 0, 0, 0]);
    expect(model.summary()).toContain("worker and firm form 6 sets");
  });

  it.each(["worker + firm", "worker + year + firm"])("predict within a connected set and not across: %s", (factors) => {
    const rows = panel(400, 6, 0);
    const model = feols(`y ~ x | ${factors}`, { data: rows });
    const dummies = lm(`y ~ x + ${factors.replace(/\w+/g, "factor($&)")}`, { data: rows, ...silent });
    const [home, away] = [1, 2].map((firm) => ({ x: 1, worker: 7, firm, year: 0 }));
    for (const one of [model, loadModel(JSON.stringify(model))]) {
      expectClose(one.predict([home]), dummies.predict([home]), 1e-7);
      expect(warningsOf((options) => expect(one.predict([away], options)[0]).toBeNaN())).toMatch(/could not estimate/);
    }
    expectClose([tildefit.avgSlopes(model, { variables: "x" })[0].estimate], [dummies.coefficients.values[1]], 1e-7);
  });

  it("give new rows the fitted values, offset and all, after saving too", () => {
    const model = fepois("count ~ i(year, x, ref = 1) | worker + firm^year", { data, offset: "o" });
    const loaded = loadModel(JSON.stringify(model));
    for (const one of [model, loaded]) expectClose(one.predict(data), model.fitted(), 1e-12);
    expect(loaded.summary()).toBe(model.summary());
    const stranger = [{ x: 0, o: 0, worker: -1, firm: 0, year: 0 }];
    expect(warningsOf((options) => expect(model.predict(stranger, options)[0]).toBeNaN())).toMatch(/prediction is NA/);
    expect(() => model.predict(stranger, { newLevels: "error" })).toThrow(/not fitted to/);
  });

  it("are combined alike in long and short columns", () => {
    const rows = panel(3000, 12, 0.3);
    const options = { data: { ...rows, firm: rows.firm.map((id, row) => (row % 7 ? `f${id}` : null)) } };
    const model = feols("y ~ x | firm^year", options);
    expectSame(model, lm("y ~ x + firm * factor(year)", options));
    expect(fixef(model)["firm^year"].names.slice(0, 2)).toEqual(["f0_0", "f0_1"]);
    const script =
      'a <- rep(c("x", "x y", NA), 500); b <- rep(c("y z", "z"), 750); cat(unique(paste(a, b, 1)), sep = "|")';
    expect(run(script).output).toBe("x y z 1|NA y z 1|x z 1|x y y z 1|NA z 1");
  });
});

describe("what says nothing", () => {
  it("a column that the effects explain is dropped by name, in any units", () => {
    for (const scale of [1e-9, 1, 1e9]) {
      const both = data.worker.map((id, row) => scale * (1e4 + Math.sqrt(id) + Math.sqrt(data.firm[row])));
      const slight = both.map((value, row) => value + scale * 1e-4 * data.z[row]);
      for (const fit of [feols, fepois]) {
        const options = { data: { ...data, both, slight } };
        const model = fit("count ~ both + x + slight | worker + firm", { ...options, ...silent });
        const plain = fit("count ~ x + z | worker + firm", options).coefficients.values;
        expectClose(model.coefficients.values, [NaN, plain[0], (plain[1] * 1e4) / scale], 1e-5);
        expect(model.summary()).toMatch(/not\s+estimated:\s+both/);
      }
    }
  });

  it("singletons go one after another", () => {
    const chain = Array.from({ length: 40 }, (_, k) => ({
      worker: 100 + Math.ceil(k / 2),
      firm: k < 39 ? 100 + (k >> 1) : 0,
    }));
    const own = data.y.map((y, row) => ({ y, x: data.x[row], worker: data.worker[row], firm: data.firm[row] }));
    const rows = [...chain.map((ids, k) => ({ ...ids, y: k, x: k % 3 })), ...own];
    const model = feols("y ~ x | worker + firm", { data: rows, cluster: "worker" });
    expect(model.dropped).toEqual({ singletons: 40, perfect: 0 });
    expect(model.summary()).toContain("40 singletons deleted");
    expectSame(model, feols("y ~ x | worker + firm", { data, cluster: "worker" }), 1e-9);
  });

  it("so do groups that are fitted perfectly, and rows that a regressor separates", () => {
    const flag = data.worker.map((_, row) => Number(row >= 390));
    const count = data.count.map((value, row) => (data.worker[row] === 0 || flag[row] ? 0 : value + 1));
    const options = { data: { ...data, count, flag } };
    const model = fepois("count ~ x + flag | worker + firm", { ...options, ...silent });
    expect(model.dropped).toEqual({ singletons: 0, perfect: 20 });
    expect(warningsOf((more) => fepois("count ~ x + flag | worker + firm", { ...options, ...more }))).toMatch(
      /10 rows/,
    );
    const rest = fepois("count ~ x | worker + firm", { ...options, subset: "count > 0" });
    expectClose(model.coefficients.values, [rest.coefficients.values[0], NaN]);
    expect(() => feglm("worker > 9 ~ x | worker", { data, family: "logit" })).toThrow(/no rows to fit/);
  });
});

it("warns of few clusters, and of likelihood ratios with instruments", () => {
  expect(warningsOf((more) => feols("y ~ x | firm", { data, cluster: "year", ...more }))).toMatch(/only 4 clusters/);
  const models = ["x", "1"].map((term) => feols(`y ~ ${term} | firm | p ~ z`, { data }));
  for (const test of ["lrtest", "anova"])
    expect(warningsOf((more) => run(`${test}(a, b)`, { a: models[0], b: models[1] }, more))).toMatch(/no likelihood/);
});

it("lists the absorbed factors and the covariance in a table of models", () => {
  const script = "modelsummary(list(feols(y ~ x | worker + year, d, cluster = ~ worker), feols(y ~ x | year, d)))";
  const { output } = run(script, { d: data });
  for (const line of [/R2 Within +0/, /Std.Errors +by: worker +IID/, /FE: worker +X\s*\n/, /FE: year +X +X/])
    expect(output).toMatch(line);
});

it("gives the same bits on threads and with pauses", async () => {
  const options = { data: panel(60_000, 50, 0.2), cluster: "firm" };
  const alone = feols("y ~ x + p | worker + firm", { ...options, threads: 1 });
  expect((await feolsAsync("y ~ x + p | worker + firm", options)).tidy()).toEqual(alone.tidy());
});
