/* global fetch */
import { once } from "node:events";
import { createService } from "./service.mjs";

const server = createService("models").listen(0, "127.0.0.1");
await once(server, "listening");

async function post(path, body) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return (await fetch(`http://127.0.0.1:${server.address().port}${path}`, request)).json();
}

const { id } = await post("/models", { call: "lm(y ~ x)", rows: [0, 1, 2].map((x) => ({ x, y: 1 + 2 * x })) });
console.log(String((await post(`/models/${id}/predict`, { rows: [{ x: 3 }] })).predictions[0]));
server.close().closeAllConnections();
