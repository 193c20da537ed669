import { beforeAll, describe, expect, it } from "vitest";
import {
  anova,
  anovaAsync,
  fit,
  fitAsync,
  glm,
  glmAsync,
  poisson,
  vcovCL,
  vcovCLAsync,
  vcovHC,
  vcovHCAsync,
  type Data,
  type LabelledMatrix,
} from "../../src/index";
import { connection, query, rowsOf, simulate, tableOf } from "./duckdb";
import { beta, expectSameFit, recording } from "./helpers";

const options = { families: [beta], onWarning: () => undefined };

function expectSameMatrix(found: LabelledMatrix, wanted: LabelledMatrix, digits: number): void {
  const scale = (i: number): number => Math.sqrt(wanted.values[i][i]);
  wanted.values.forEach((row, i) =>
    row.forEach((entry, j) => expect((found.values[i][j] - entry) / (scale(i) * scale(j))).toBeCloseTo(0, digits)),
  );
}

describe.each([900, 30_000])("a table of %d rows gives the fit in memory", (count) => {
  const name = `rows${count}`;
  let data: Data;
  beforeAll(async () => {
    await simulate(name, count);
    data = await rowsOf(`FROM ${name}`);
  });
  /** Few rows take the same path wherever they are. Many start from another sample. */
  const share = count < 1000 ? 1e-6 : 2e-3;

  it.each([
    "lm(y ~ z * g + poly(x, 2) + I(scale(x)^3), weights = w - 1)",
    "lm(y ~ . - share, subset = z > 0.2)",
    "lm(y ~ 0 + bs(x, knots = c(-1, 1)) + ordered(k) + C(factor(w), sum):z)",
    "lm(y ~ x + I(2 * x) + g + I(g == 'c'))",
    "lm(y ~ I(z + 2000) + I((z + 2000)^2) + g)",
    "u = x - mean(z, na.rm = TRUE); k = factor(k); glm(events ~ u + k * h + g + offset(log(w)), poisson)",
    'glm(won ~ ns(z, knots = c(0.3, 0.5)) + h, binomial("probit"))',
    'glm(h ~ cut(x, 3) + w, binomial("cloglog"), subset = g != "c")',
    "glm(cbind(k, events) ~ x, quasibinomial)",
    'glm(I(won | g == "a late one") ~ x + g, binomial)',
    "glm(won ~ x + g, binomial, firth = TRUE)",
    'glm(wait ~ x + g, Gamma("log"))',
    "glm(share ~ x + h, beta)",
    "glm.nb(events ~ x + g)",
    "zeroinfl(events ~ x | z)",
    "mle(y ~ dnorm(a + b * x, s), start = list(a = 0, b = 1, s = 1))",
    "glm(twin ~ x, family = mixture(gaussian, gaussian))",
    "glm(twin ~ x + g, mixture(gaussian), weights = w)",
  ])("%s", async (call) => {
    expectSameFit(await fitAsync(call, tableOf(name), options), fit(call, data, options), share);
  });

  it("with robust covariance and an analysis of deviance", async () => {
    const formula = "events ~ x + g + factor(k) + h:z";
    const remote = await glmAsync(formula, { data: tableOf(name), family: poisson });
    const local = glm(formula, { data, family: poisson });
    for (const type of ["HC0", "HC3"] as const)
      expectSameMatrix(await vcovHCAsync(remote, { type }), vcovHC(local, { type }), 3);
    for (const cluster of ["~ round(9 * x)", "~ I(1e6 + round(9 * x)) + round(z, 1)"])
      expectSameMatrix(await vcovCLAsync(remote, { cluster }), vcovCL(local, { cluster }), 3);
    const deviances = ({ values }: LabelledMatrix): number[] => values.slice(1).map((row) => row[1]);
    expect(deviances(await anovaAsync(remote))).toEqual(
      deviances(anova(local)).map((value) => expect.closeTo(value, 2)),
    );
  });
});

describe("the queries", () => {
  beforeAll(() => simulate("large", 100_000));

  it("are few, only read, and bring back one sample and otherwise totals", async () => {
    const { query: counted, statements, bytes } = recording(query);
    await fitAsync("glm(won ~ x + z + h, binomial)", tableOf("large", counted));
    const withCurvature = statements.filter(
      (statement) => statement.split("sum(").length > 10 && statement.includes("exp("),
    );
    expect(withCurvature.length).toBeGreaterThan(0);
    expect(withCurvature.length).toBeLessThanOrEqual(3);
    expect(statements.length).toBeLessThanOrEqual(11);
    expect(statements.every((statement) => statement.startsWith("SELECT "))).toBe(true);
    const [sample, ...rest] = bytes.toSorted((a, b) => b - a);
    expect(sample).toBeLessThan(300_000);
    expect(rest.reduce((sum, size) => sum + size)).toBeLessThan(10_000);
  });

  it("draw the same sample each time", async () => {
    const samples: unknown[] = [];
    const table = tableOf("large", async (sql, options) => {
      const rows = await query(sql, options);
      if (sql.includes("TABLESAMPLE")) samples.push(rows);
      return rows;
    });
    for (let run = 0; run < 2; run++) await fitAsync("lm(y ~ x)", table);
    expect(samples).toHaveLength(2);
    expect(samples[0]).toEqual(samples[1]);
  });

  it("sum large factors in grouping sets", async () => {
    await connection.run(
      "CREATE VIEW crossed AS SELECT y, x, g, hash(x) % 60 AS a, 'b' || hash(y) % 40 AS b FROM large LIMIT 5000",
    );
    const { query: counted, statements } = recording(query);
    const call = "lm(y ~ factor(a) * x + b + factor(a %% 7 + 100):I(x^2))";
    expectSameFit(await fitAsync(call, tableOf("crossed", counted)), fit(call, await rowsOf("FROM crossed")), 1e-6);
    expect(statements.some((statement) => /sum\(.*GROUPING SETS \(\(v/s.test(statement))).toBe(true);
  });

  it("unnest a wide design", async () => {
    const columns = Array.from({ length: 70 }, (_, j) => `sin(${j + 2} * y + ${j} * x) AS x${j}`);
    await connection.run(
      `CREATE TABLE wide AS SELECT won, factor, ${columns} FROM (SELECT *, 'k' || k AS factor FROM large LIMIT 1500)`,
    );
    const { query: counted, statements } = recording(query);
    const call = "glm(won ~ ., binomial)";
    expectSameFit(await fitAsync(call, tableOf("wide", counted)), fit(call, await rowsOf("FROM wide")), 1e-6);
    expect(statements.some((statement) => statement.includes("unnest("))).toBe(true);
  });
});
