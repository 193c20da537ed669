import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import {
  fit,
  fitAsync,
  glmAsync,
  lmAsync,
  loadModel,
  poisson,
  type Data,
  type Progress,
  type Warning,
} from "../../src/index";
import { quoteName, quoteText } from "../../src/sql/fragment";
import { sqlTable, toSql, trinoQuery, type SqlQuery, type TrinoClient } from "../../src/sql/index";
import { connection, query, rowsOf, simulate, tableOf } from "./duckdb";
import { beta, expectSameFit } from "./helpers";

const quietly = { families: [beta], onWarning: () => undefined };
const failure = (code: string, message: RegExp): object => ({
  name: "TildefitError",
  code,
  message: expect.stringMatching(message),
});

let data: Data;
beforeAll(async () => {
  await simulate("t", 400);
  data = await rowsOf("FROM t");
});

describe("columns", () => {
  it("may be of any numeric, boolean, date or text type", async () => {
    await connection.run(`CREATE TABLE typed AS SELECT y, k::TINYINT AS tiny, (events * 7)::HUGEINT AS huge, x::DECIMAL(9, 3) AS fixed,
      (k / 10)::FLOAT AS single, NULLIF(won, k = 3) AS flag, DATE '2020-01-01' + (z * 900)::INTEGER AS day,
      TIMESTAMP '2020-01-01' + to_seconds(round(wait * 1e5)) AS moment, h::ENUM('yes', 'no') AS choice,
      CASE WHEN k = 5 THEN 'NaN'::DOUBLE ELSE share END AS gappy, [1] AS unused FROM t`);
    for (const right of [
      "I(tiny / 5) + huge + fixed + day + moment + choice + gappy",
      "factor(single) + is.na(flag) + weekdays(day)",
    ]) {
      const local = fit(
        `lm(y ~ ${right})`,
        await rowsOf("SELECT * EXCLUDE (unused) REPLACE (huge::DOUBLE AS huge) FROM typed"),
        quietly,
      );
      expectSameFit(await fitAsync(`lm(y ~ ${right})`, tableOf("typed"), quietly), local, 1e-6);
    }
    await expect(fitAsync("lm(y ~ unused)", tableOf("typed"))).rejects.toMatchObject(
      failure("bad-data", /"unused".*INTEGER\[\]/),
    );
  });

  it.each(["BIGINT", "UBIGINT", "HUGEINT", "DECIMAL(38, 0)"])("of %s past 2^53 are labels", async (type) => {
    await connection.run(`CREATE OR REPLACE TABLE long AS SELECT i % 3 + 0e0 AS y,
      (CASE WHEN i < 150 THEN 7 ELSE 9007199254740992 + i % 3 END)::${type} AS id FROM range(180) r (i)`);
    for (const term of ["id", "factor(id)"]) {
      const model = await fitAsync(`lm(y ~ 0 + ${term})`, tableOf("long"));
      expect(model.coefficients.names[2]).toBe(`${term}9007199254740993`);
      expect([...model.coefficients.values]).toEqual(near(Float64Array.of(1, 0, 1, 2)));
      expect((await predicted(toSql(model, { dialect: "duckdb" }), "long")).slice(-3)).toEqual(
        near(Float64Array.of(0, 1, 2)),
      );
    }
  });

  it("of many numerals are no bare predictor", async () => {
    await connection.run(
      "CREATE VIEW stamps AS SELECT sin(i) AS y, 1700000000000000000 + i * 1000000000000 AS ns FROM range(50) r (i)",
    );
    await expect(fitAsync("lm(y ~ ns)", tableOf("stamps"))).rejects.toMatchObject(
      failure("bad-data", /as.numeric\(ns\)/),
    );
    expect((await fitAsync("lm(y ~ as.numeric(ns))", tableOf("stamps"))).coefficients.names).toHaveLength(2);
  });

  it("of zoned times have the calendar of the connection's zone", async () => {
    // 1 January 2024 was a Monday.
    await connection.run(`SET TimeZone = 'Asia/Tokyo'; CREATE TABLE zoned AS SELECT i + 0e0 AS y,
      TIMESTAMPTZ '2024-01-01 08:00+09' + to_days(i::INTEGER) AS t FROM range(14) r (i)`);
    onTestFinished(async () => void (await connection.run("RESET TimeZone")));
    for (const [subset, mean] of [
      ['weekdays(t) == "Monday"', 3.5],
      ['weekdays(t + 1) == "Tuesday"', 3.5],
      ['t < "2024-01-03"', 0.5],
      ['as.Date(t) <= as.Date("2024-01-03")', 1],
      ["as.Date(t) == as.Date(min(t)) + 2", 2],
      ["as.numeric(t) < 19725", 1],
    ] as const) {
      const model = await fitAsync(`lm(y ~ 1, subset = ${subset})`, tableOf("zoned"));
      expect(model.coefficients.values[0], subset).toBeCloseTo(mean, 10);
    }
  });

  it("keep levels apart that the column's collation would merge", async () => {
    await connection.run(
      "CREATE TABLE cased (y DOUBLE, g VARCHAR COLLATE NOCASE); INSERT INTO cased SELECT y, ['a', 'A', 'b'][w] FROM t",
    );
    const local = fit("lm(y ~ g)", await rowsOf("FROM cased"), quietly);
    expectSameFit(await fitAsync("lm(y ~ g)", tableOf("cased"), quietly), local, 1e-6);
  });

  it("and levels and tables are never read as SQL", async () => {
    const table = ['odd"schema', `a.b"; DROP TABLE t; --`];
    const columns = [`x" FROM t; --`, "v0", "select", "__proto__", "it's"];
    const levels = [
      "'); DROP TABLE t; --",
      "back\\slash'",
      '"',
      "",
      "nul\0l",
      "new\nline",
      "é☃",
      "$1 ?",
      "/* a",
      "NULL",
    ];
    const values = ["x", "z", "wait", "share", `[${levels.map(quoteText)}][k % 10 + 1]`];
    const quoted = table.map(quoteName).join(".");
    await connection.run(`CREATE SCHEMA ${quoteName(table[0])};
      CREATE TABLE ${quoted} AS SELECT y, ${columns.map((column, i) => `${values[i]} AS ${quoteName(column)}`)} FROM t`);
    const rows = await rowsOf(`FROM ${quoted}`);
    const model = await fitAsync("lm(y ~ .)", tableOf(table));
    expectSameFit(model, fit("lm(y ~ .)", rows), 1e-6);
    expect(model.coefficients.names).toHaveLength(14);
    expect(await predicted(toSql(model, { dialect: "duckdb" }), quoted)).toEqual(near(model.predict(rows)));
  });

  it("may come back as objects, with numbers as text", async () => {
    const asJson: SqlQuery = async (sql) => (await connection.runAndReadAll(sql)).getRowObjectsJson();
    const call = "glm(events ~ scale(x) + scale(x):g + I(won) + factor(w), poisson)";
    expectSameFit(await fitAsync(call, tableOf("t", asJson)), fit(call, data), 1e-6);
  });
});

describe("what is wrong is named", () => {
  it.each([
    ["lm(y ~ wiat)", "unknown-column", /Did you mean "?wait/],
    ["lm(y ~ log(events))", "bad-data", /log\(events\) is infinite in \d+ rows/],
    ["lm(y ~ x, weights = w - 2)", "bad-data", /The weight w - 2 is negative in 134 rows/],
    ["lm(y ~ z, na.action = na.fail)", "bad-data", /z is missing in 5 rows/],
    ["lm(y ~ x, subset = z > 2)", "no-rows", /outside the subset/],
    ["glm(y ~ x, poisson)", "bad-response", /poisson family the response y/],
    ["lm(g ~ x)", "bad-response", /g is text/],
    ["lm(y ~ ns(x, 3))", "unsupported", /knots/],
    ["lm(y ~ pgamma(wait, 2))", "unsupported", /pgamma\(\).* DuckDB/],
    ['lm(y ~ I(g < "c"))', "unsupported", /g < "c" cannot be computed/],
    ["lm(y ~ twice(x))", "unsupported", /Your function twice\(\)/],
    ["lm(y ~ paste(x))", "query-failed", /Only whole numbers/],
  ])("%s", async (call, code, message) => {
    const functions = { twice: (x: Float64Array) => x.map((value) => 2 * value) };
    await expect(fitAsync(call, tableOf("t"), { functions })).rejects.toMatchObject(failure(code, message));
  });

  it("rows that a logarithm loses", async () => {
    const warnings: Warning[] = [];
    const model = await fitAsync("lm(y ~ log(x))", tableOf("t"), { onWarning: (warning) => warnings.push(warning) });
    expect(model.nobs).toBe(fit("lm(y ~ log(x))", data, quietly).nobs);
    expect(warnings).toEqual([
      { code: "coercion", message: expect.stringContaining(`not a number in ${400 - model.nobs} rows`) },
    ]);
  });

  it("a table that is absent or empty, too many levels, and bad options", async () => {
    await expect(fitAsync("lm(y ~ x)", tableOf("absent"))).rejects.toMatchObject(failure("query-failed", /"absent"/));
    await connection.run(
      "CREATE VIEW bare AS FROM t LIMIT 0; CREATE VIEW ids AS SELECT i AS y, 'id' || i AS id FROM range(100001) r (i)",
    );
    await expect(fitAsync("lm(y ~ x)", tableOf("bare"))).rejects.toMatchObject(failure("no-rows", /has no rows/));
    await expect(fitAsync("lm(y ~ id)", tableOf("ids"))).rejects.toMatchObject(failure("limit", /levels.* id/));
    await expect(
      fitAsync(
        "lm(y ~ x)",
        tableOf("t", () => 3 as never),
      ),
    ).rejects.toMatchObject(failure("query-failed", /array of rows/));
    expect(() => fit("lm(y ~ x)", tableOf("t") as never)).toThrow(/Async/);
    expect(() => sqlTable({ table: "t", dialect: "trinio" as never, query })).toThrow(/trino/);
    expect(() => sqlTable({ table: "a..b", dialect: "trino", query })).toThrow(/table must be/);
    expect(() => sqlTable({ table: "t", dialect: "trino", query: connection as never })).toThrow(/query must be/);
  });

  it.each([
    [3, "INSERT INTO moving FROM t LIMIT 1"],
    [3, "UPDATE moving SET g = 'new' WHERE k = 1"],
    [7, "DELETE FROM moving WHERE k = 1"],
    [7, "UPDATE moving SET g = 'new' WHERE k = 1"],
    [7, "UPDATE moving SET x = NULL WHERE k = 1"],
  ])("a change after query %d: %s", async (after, change) => {
    await connection.run("CREATE OR REPLACE TABLE moving AS SELECT * REPLACE (events::INTEGER AS events) FROM t");
    let count = 0;
    const table = tableOf("moving", async (sql, options) => {
      if (count++ === after) await connection.run(change);
      return query(sql, options);
    });
    await expect(fitAsync("glm(events ~ x + g, poisson)", table)).rejects.toMatchObject(
      failure("source-changed", /"moving"/),
    );
  });
});

describe("a long fit", () => {
  it("reports each pass", async () => {
    const seen: Progress[] = [];
    await glmAsync("events ~ g", {
      data: tableOf("t"),
      family: poisson,
      onProgress: (progress) => seen.push(progress),
    });
    const ends = seen.filter(({ fraction }) => fraction === 1);
    expect(ends.map(({ pass, rows }) => [pass, rows])).toEqual(ends.map((_, i) => [i + 1, 400]));
    expect([seen[0].stage, ends.at(-1)?.stage]).toEqual(["reading", "fitting"]);
  });

  it.each(["cancelled", "timeout"])("that ends as %s stops its query", async (code) => {
    await connection.run(
      "CREATE OR REPLACE VIEW endless AS SELECT sin(i) AS x, cos(i) AS y FROM range(1000000000000) r (i)",
    );
    const options = code === "timeout" ? { timeoutMs: 300 } : { signal: AbortSignal.timeout(300) };
    await expect(lmAsync("y ~ x", { data: tableOf("endless"), ...options })).rejects.toMatchObject({ code });
    // A connection runs one query at a time, so this would wait for hours.
    expect((await lmAsync("y ~ x", { data: tableOf("t") })).nobs).toBe(400);
  });
});

it("a Trino query that fails at once is an error", async () => {
  const value = { id: "1", error: { message: "Query text is too long" } };
  const client: TrinoClient = {
    query: async () => ({ next: async () => ({ done: true, value }) }),
    cancel: async () => undefined,
  };
  const table = sqlTable({ table: "t", dialect: "trino", query: trinoQuery(client) });
  await expect(fitAsync("lm(y ~ x)", table)).rejects.toMatchObject(failure("query-failed", /too long/));
});

async function predicted(expression: string, table: string): Promise<unknown[]> {
  return (await connection.runAndReadAll(`SELECT ${expression} FROM ${table}`)).getColumnsJS()[0];
}

const near = (values: Float64Array): unknown[] =>
  Array.from(values, (value) => (Number.isNaN(value) ? null : expect.closeTo(value, 9)));

describe("toSql", () => {
  it.each([
    "lm(y ~ poly(x, 3) * h + g * z + I(k / 5))",
    'k = factor(k); glm(won ~ ns(z, 5) + bs(x, 6) + k, binomial("probit"))',
    "glm(events ~ x + cut(z, 3) + offset(log(w)), poisson)",
    'glm(I(won | g == "a late one") ~ x + g, binomial)',
    "glm(share ~ x + h, beta)",
    "hurdle(events ~ x | z)",
    "glm(twin ~ x, family = mixture(gaussian, gaussian))",
  ])("predicts as %s does", async (call) => {
    const model = fit(call, data, quietly);
    for (const type of [undefined, "response"] as const) {
      const expression = toSql(loadModel(JSON.stringify(model)), { dialect: "duckdb", type });
      expect(expression.length).toBeLessThan(100_000);
      expect(await predicted(expression, "t")).toEqual(near(model.predict(data, { type })));
    }
  });

  it("gives the mean of a written likelihood", async () => {
    const model = fit("mle(events ~ dpois(exp(a + b * x)), start = list(a = 0, b = 0))", data);
    expect(await predicted(toSql(model, { dialect: "duckdb" }), "t")).toEqual(near(model.predict(data)));
  });

  it("is NULL for a new level, and for a row that an aliased fit cannot determine", async () => {
    const model = fit("u = x; lm(y ~ addNA(g) + w + k, subset = k == w - 1)", data, quietly);
    const rows = "(VALUES ('b', 1, 0), ('new', 1, 0), ('b', 1, 2)) AS r (g, w, k)";
    expect(await predicted(toSql(model, { dialect: "duckdb" }), rows)).toEqual([expect.any(Number), null, null]);
  });

  it("refuses what is not in the table", () => {
    expect(() => toSql(fit("lm(y ~ rank(x))", data))).toThrow(/rank\(x\)/);
    expect(() => toSql({} as never)).toThrow(/needs a model/);
  });
});
