import { execFileSync } from "node:child_process";
import { Trino } from "trino-client";
import { trinoQuery, type SqlQuery } from "../../src/sql/index";
import { simulation } from "./helpers";

const cluster = (command: string): string =>
  execFileSync("scripts/cluster", [command], { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();

let client: Trino;

/** Installs the two-node cluster on this machine if need be, and starts it. */
export function startCluster(): void {
  cluster("install");
  const extraHeaders = { "X-Trino-User": "tildefit" };
  client = Trino.create({ server: cluster("start"), catalog: "memory", schema: "default", extraHeaders });
}

export const stopCluster = (): void => void cluster("stop");

export const query: SqlQuery = (sql, options) => trinoQuery(client)(sql, options);

export const run = async (sql: string): Promise<unknown[][]> =>
  (await query(sql, { signal: new AbortController().signal })) as unknown[][];

const ORDERS = 1_500_000;

/** Makes a table of `count` simulated rows, which must divide 1,500,000. Each node keeps those that it generates. */
export async function simulate(table: string, count: number): Promise<void> {
  const uniforms = [1, 2, 3, 4, 5, 6].map(
    (k) => `(from_big_endian_64(xxhash64(to_big_endian_64(i * 8 + ${k}))) / power(2, 64) + 0.5) AS u${k}`,
  );
  // The keys of TPC-H's orders are the first 8 of every 32.
  const numbers = "SELECT orderkey / 32 * 8 + orderkey % 32 - 1 AS n FROM tpch.sf1.orders";
  const numbered = `SELECT n / ${ORDERS / count} AS i FROM (${numbers}) WHERE n % ${ORDERS / count} = 0`;
  await run(`DROP TABLE IF EXISTS ${table}`);
  await run(`CREATE TABLE ${table} AS ${simulation(`SELECT i, ${uniforms} FROM (${numbered})`, count)}`);
}
