import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { createService } from "../../examples/service";

const folder = mkdtempSync(join(tmpdir(), "tildefit-service-"));
const server = createService(folder).listen(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => {
  server.close().closeAllConnections();
  rmSync(folder, { recursive: true });
});

async function send(path: string, body?: unknown, type = "application/json") {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const request = body === undefined ? {} : { method: "POST", body: text, headers: { "content-type": type } };
  const response = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`, request);
  return { status: response.status, ...(await response.json()) };
}

const rows = [1, 3, 4, 8].map((y, row) => ({ y, g: row < 2 ? "a" : "b" }));

test("fits, stores and scores", async () => {
  const fitted = await send("/models", { call: "glm(y ~ g, poisson)", rows });
  expect(fitted).toMatchObject({ status: 201, kind: "glm", inputs: [{ name: "g", type: "text", levels: ["a", "b"] }] });
  expect(await send(`/models/${fitted.id}`)).toEqual({ ...fitted, status: 200 });
  const { predictions } = await send(`/models/${fitted.id}/predict`, {
    rows: [{ g: "b" }, { g: "c" }, {}, { g: "a" }],
  });
  // A Poisson fit gives each group its mean.
  expect(predictions).toEqual([expect.closeTo(6, 6), null, null, expect.closeTo(2, 6)]);
});

test("says where a call or a row is at fault", async () => {
  expect(await send("/models", { call: "lm(y ~ h)", rows })).toMatchObject({
    status: 422,
    code: "unknown-column",
    column: 8,
  });
  expect(await send("/models", { call: "lm(y ~ g)", rows: [...rows, { y: "many", g: "a" }] })).toMatchObject({
    status: 422,
    row: 5,
    columnName: "y",
  });
});

test("refuses bad requests, and goes on", async () => {
  expect(await send("/models", "{")).toMatchObject({ status: 400 });
  expect(await send("/models", { rows })).toMatchObject({ status: 400 });
  expect(await send("/models", { rows }, "text/plain")).toMatchObject({ status: 415 });
  expect(await send("/models", " ".repeat(21 * 2 ** 20))).toMatchObject({ status: 413 });
  expect(await send(`/models/${crypto.randomUUID()}`)).toMatchObject({ status: 404 });
  expect(await send("/models", { call: "lm(y ~ 1)", rows })).toMatchObject({ status: 201 });
});
