import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { fit, fitAsync, type Data } from "../../src/index";
import { sqlTable, toSql } from "../../src/sql/index";
import { testExpressions } from "./expressions";
import { beta, expectSameFit, recording } from "./helpers";
import { query, run, simulate, startCluster, stopCluster } from "./trino";

const ROWS = 60_000;

let data: Data;
const tableOf = (table: string, through = query): ReturnType<typeof sqlTable> =>
  sqlTable({ table, dialect: "trino", query: through });

async function rowsOf(table: string): Promise<Data> {
  const [columns, rows] = [await run(`DESCRIBE ${table}`), await run(`SELECT * FROM ${table}`)];
  return Object.fromEntries(columns.map(([name], i) => [name, rows.map((row) => row[i])])) as Data;
}

beforeAll(async () => {
  startCluster();
  await simulate("simulated", ROWS);
  data = await rowsOf("simulated");
});

afterAll(stopCluster);

/** The rows that each node read from a table in the last query with this text. */
async function rowsByNode(statement: string): Promise<Record<string, number>> {
  const queries = await run("SELECT query_id, query FROM system.runtime.queries ORDER BY created DESC");
  const [id] = queries.find(([, text]) => text === statement)!;
  const tasks = await run(
    `SELECT node_id, sum(physical_input_bytes), max(raw_input_rows) FROM system.runtime.tasks WHERE query_id = '${id}' GROUP BY 1`,
  );
  return Object.fromEntries(tasks.map(([node, , rows]) => [node, Number(rows)]));
}

describe("Trino", { timeout: 300_000 }, () => {
  it.each([
    "glm(events ~ x + factor(k) + h + offset(log(w)), poisson)",
    "glm(won ~ x + z + h, binomial)",
    "glm(share ~ x + h, beta)",
    "glm(twin ~ x, family = mixture(gaussian, gaussian))",
  ])("fits %s on both nodes", async (call) => {
    const { query: counted, statements } = recording(query);
    const options = { families: [beta] };
    expectSameFit(
      await fitAsync(call, tableOf("memory.default.simulated", counted), options),
      fit(call, data, options),
      0.01,
    );
    const { coordinator, worker } = await rowsByNode(statements.at(-1)!);
    console.log(
      `${call}: ${statements.length} queries. The last read ${coordinator} rows on one node and ${worker} on the other.`,
    );
    expect(Math.min(coordinator, worker)).toBeGreaterThan(0);
    expect(coordinator + worker).toBe(ROWS);
  });

  it("drops the padding of a CHAR, and keeps long identifiers and each time's own calendar", async () => {
    await run("DROP TABLE IF EXISTS typed");
    await run(`CREATE TABLE typed AS SELECT y, CAST(g AS CHAR(4)) AS g, id, t FROM (VALUES
      (1e0, 'a', 9007199254740992, TIMESTAMP '2024-01-01 08:00:00 Asia/Tokyo'),
      (3e0, 'a', 9007199254740992, TIMESTAMP '2024-01-01 23:00:00 America/New_York'),
      (7e0, 'bb', 9007199254740993, TIMESTAMP '2024-01-02 08:00:00 Asia/Tokyo')) AS r (y, g, id, t)`);
    for (const [term, level] of [
      ["g", "bb"],
      ["id", "9007199254740993"],
      ["weekdays(t)", "Tuesday"],
    ]) {
      const { coefficients } = await fitAsync(`lm(y ~ ${term})`, tableOf("typed"));
      expect(coefficients.names).toEqual(["(Intercept)", term + level]);
      expect(coefficients.values[1]).toBeCloseTo(5, 10);
    }
    await run("CREATE OR REPLACE VIEW tokyo AS SELECT * FROM typed WHERE y <> 3");
    expect((await fitAsync("lm(y ~ 1, subset = as.Date(t) == as.Date(min(t)))", tableOf("tokyo"))).nobs).toBe(1);
  });

  it("unnests a wide design, with a factor of many levels and columns of many types", async () => {
    const columns = Array.from({ length: 22 }, (_, j) => `sin(${j + 2} * y + ${j} * x) AS x${j}`);
    await run(`CREATE OR REPLACE VIEW wide AS SELECT wait, 'it''s ' || CAST(CAST(z * 299 AS INTEGER) AS VARCHAR) AS "a ""level""", won,
      CAST(share AS DECIMAL(4, 3)) AS fixed, date_add('day', events, DATE '2020-01-01') AS day, ${columns} FROM simulated WHERE k = 0`);
    const rows = (await rowsOf("wide")) as Record<string, string[]>;
    const local = fit("lm(wait ~ .)", {
      ...rows,
      fixed: rows.fixed.map(Number),
      day: rows.day.map((day) => new Date(day)),
    });
    const { query: counted, statements } = recording(query);
    expectSameFit(await fitAsync("lm(wait ~ .)", tableOf("wide", counted)), local);
    expect(statements.some((statement) => statement.includes("CROSS JOIN UNNEST"))).toBe(true);
  });

  testExpressions("trino", query);

  it("predicts by toSql", async () => {
    const model = fit('glm(won ~ ns(z, 3) + x * h + factor(k), binomial("probit"))', data);
    const rows = await run(`SELECT ${toSql(model, { type: "response" })}, z, x, h, k FROM simulated LIMIT 500`);
    const wanted = model.predict(rows.map(([, z, x, h, k]) => ({ z, x, h, k })) as Data, { type: "response" });
    expect(rows.map(([value]) => value)).toEqual(
      Array.from(wanted, (value) => (Number.isNaN(value) ? null : expect.closeTo(value, 9))),
    );
  });

  it("reports a failed query", async () => {
    await expect(fitAsync("lm(y ~ x)", tableOf("absent"))).rejects.toMatchObject({
      code: "query-failed",
      message: expect.stringContaining("does not exist"),
    });
  });

  it("cancels the query of a cancelled fit", async () => {
    const controller = new AbortController();
    const onProgress = (): unknown => setTimeout(() => controller.abort(), 1000);
    const fitting = fitAsync("lm(totalprice ~ custkey)", tableOf("tpch.sf1000.orders"), {
      signal: controller.signal,
      onProgress,
    });
    await expect(fitting).rejects.toMatchObject({ code: "cancelled" });
    const last = `SELECT error_code FROM system.runtime.queries WHERE query LIKE 'SELECT count(%sf1000%' ORDER BY created DESC LIMIT 1`;
    await vi.waitFor(async () => expect(await run(last)).toEqual([["USER_CANCELED"]]), { timeout: 20_000 });
  });
});
