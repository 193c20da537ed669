import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Trino } from "trino-client";
import { expect, it, onTestFinished, vi } from "vitest";
import { dialectOf } from "../../src/sql/dialects";
import { trinoQuery } from "../../src/sql/index";
import { connection } from "./duckdb";

/** An HTTP status, or a page of which `last` says that no other follows. */
type Reply = number | { data?: unknown[][]; last?: boolean };

/** A server that gives the replies in turn, and repeats the last. */
async function serve(replies: Reply[]): Promise<{ run(signal?: AbortSignal): Promise<unknown>; requests: string[] }> {
  vi.stubEnv("no_proxy", "127.0.0.1");
  const requests: string[] = [];
  let pages = 0;
  const server = createServer(({ method, url }, response) => {
    requests.push(`${method} ${url}`);
    const reply = method === "DELETE" ? 204 : replies.length > 1 ? replies.shift()! : replies[0];
    if (typeof reply === "number") return void response.writeHead(reply, { "Retry-After": "0.001" }).end();
    const nextUri = reply.last ? undefined : `${address}/page/${++pages}`;
    response.setHeader("Content-Type", "application/json").end(JSON.stringify({ id: "q", data: reply.data, nextUri }));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const query = trinoQuery(Trino.create({ server: address }));
  return { run: async (signal = new AbortController().signal) => query("SELECT 1", { signal }), requests };
}

it("repeats a request that a gateway turns away, and gets each row once", async () => {
  const { run, requests } = await serve([503, {}, 502, { data: [[1]] }, {}, 504, 429, { data: [[2]], last: true }]);
  expect(await run()).toEqual([[1], [2]]);
  expect(requests).toEqual([
    ...Array(2).fill("POST /v1/statement"),
    ...[1, 1, 2, 3, 3, 3].map((page) => `GET /page/${page}`),
  ]);
});

it("outlasts any number of refusals while the query moves on", async () => {
  const { run } = await serve([...Array.from({ length: 12 }, () => [{}, 503]).flat(), { data: [[1]], last: true }]);
  expect(await run()).toEqual([[1]]);
});

it.each([
  [500, 1],
  [503, 9],
])("gives up on the status %d after %d tries, and cancels the query", async (status, tries) => {
  const { run, requests } = await serve([{}, status]);
  await expect(run()).rejects.toThrow(`${status}`);
  await vi.waitFor(() =>
    expect(requests.slice(1)).toEqual([...Array(tries).fill("GET /page/1"), "DELETE /v1/query/q"]),
  );
});

it("stops polling after an abort, though the server goes on", async () => {
  const { run, requests } = await serve([{}]);
  const controller = new AbortController();
  const result = run(controller.signal);
  await vi.waitFor(() => expect(requests).toContain("GET /page/3"));
  controller.abort();
  await expect(result).rejects.toMatchObject({ name: "AbortError" });
  await vi.waitFor(() => expect(requests).toContain("DELETE /v1/query/q"));
  const polls = (): number => requests.filter((request) => request.startsWith("GET")).length;
  const before = polls();
  await sleep(100);
  expect(polls()).toBe(before);
});

it.each([
  ["char(5)", " a"],
  ["varchar", " a   "],
])("reads a padded %s as %j", async (type, wanted) => {
  // DuckDB stands in for a server whose cast keeps the padding.
  const text = (dialectOf("trino").text("' a   '") as string).replace(/typeof\(.*?\)/, `'${type}'`);
  expect((await connection.runAndReadAll(`SELECT ${text}`)).getRows()).toEqual([[wanted]]);
});
