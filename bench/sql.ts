// What a fit costs in a database: `npx tsx bench/sql.ts duckdb` or `npx tsx bench/sql.ts trino`.
import { fitAsync } from "../src/index";
import { sqlTable, type SqlQuery } from "../src/sql/index";
import { beta, recording } from "../test/sql/helpers";

const ROWS = 500_000;
const CALLS = [
  "lm(y ~ x + z + h)",
  "glm(won ~ x + z + h, binomial)",
  "glm(events ~ x + factor(k) + h, poisson)",
  "glm(share ~ x + h, beta)",
  "glm(twin ~ x, mixture(gaussian, gaussian))",
];

/** `cpu` gives the processor seconds that have been used so far. */
async function measure(dialect: "duckdb" | "trino", query: SqlQuery, cpu: () => Promise<number>): Promise<void> {
  for (const call of CALLS) {
    let passes = 0;
    const recorded = recording(query);
    const before = await cpu();
    const table = sqlTable({ table: "measured", dialect, query: recorded.query });
    await fitAsync(call, table, { families: [beta], onProgress: ({ pass }) => (passes = pass) });
    const seconds = (await cpu()) - before;
    const kilobytes = (ofSamples: boolean): number => {
      const sizes = recorded.bytes.filter((_, i) => recorded.statements[i].includes("TABLESAMPLE") === ofSamples);
      return Math.round(sizes.reduce((sum, size) => sum + size, 0) / 1000);
    };
    const sent = Math.round(recorded.statements.join("").length / 1000);
    const moved = `SQL ${sent} kB, totals ${kilobytes(false)} kB, samples ${kilobytes(true)} kB`;
    console.log(`${call}: ${passes} passes, ${moved}, ${seconds.toFixed(1)} processor seconds`);
  }
}

if (process.argv[2] === "trino") {
  const { query, run, simulate, startCluster, stopCluster } = await import("../test/sql/trino");
  const used = `SELECT coalesce(sum(split_cpu_time_ms), 0) / 1e3 FROM system.runtime.tasks JOIN system.runtime.queries
    USING (query_id) WHERE query LIKE '%"measured"%' AND query NOT LIKE '%runtime%'`;
  try {
    startCluster();
    await simulate("measured", ROWS);
    await measure("trino", query, async () => Number((await run(used))[0][0]));
  } finally {
    stopCluster();
  }
} else {
  const { query, simulate } = await import("../test/sql/duckdb");
  await simulate("measured", ROWS);
  await measure("duckdb", query, async () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6);
}
