// An HTTP service that fits, stores and scores models. Start it with a port and a folder for the models:
//
//   npx tsx examples/service.ts 8080 models
//
//   POST /models              { "call": "glm(y ~ x, poisson)", "rows": [...] }
//   GET  /models/ID
//   POST /models/ID/predict   { "rows": [...] }
//
// It has no accounts, and so listens on this machine only.
import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { fitAsync, loadModel, TildefitError, type Model, type Warning } from "tildefit";

const MOST_BYTES = 20 * 2 ** 20;
const TIMEOUT_MS = 30_000;

class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

async function readBody(request: IncomingMessage): Promise<{ call?: unknown; rows: object[] }> {
  // A page of another site cannot send this type without leave.
  if (!request.headers["content-type"]?.startsWith("application/json")) throw new HttpError(415, "Send JSON.");
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of request.iterator({ destroyOnReturn: false })) {
    if ((size += piece.length) > MOST_BYTES) throw new HttpError(413, `The limit is ${MOST_BYTES} bytes.`);
    pieces.push(piece);
  }
  let body;
  try {
    body = JSON.parse(Buffer.concat(pieces).toString());
  } catch {
    throw new HttpError(400, "The body is not JSON.");
  }
  if (!Array.isArray(body?.rows)) throw new HttpError(400, 'The body needs "rows", an array of objects.');
  return body;
}

function describe(id: string, model: Model): object {
  const { kind, formula, family, inputs, warnings } = model;
  return { id, kind, formula, family, inputs, warnings, coefficients: model.tidy() };
}

async function readModel(folder: string, id: string): Promise<Model> {
  const text = await readFile(join(folder, `${id}.json`), "utf8").catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" ? new HttpError(404, "There is no such model.") : error;
  });
  return loadModel(text);
}

async function answer(request: IncomingMessage, folder: string, signal: AbortSignal): Promise<[number, object]> {
  const route = `${request.method} ${request.url}`;
  if (route === "POST /models") {
    const { call, rows } = await readBody(request);
    if (typeof call !== "string") throw new HttpError(400, 'The body needs "call", such as "lm(y ~ x)".');
    const ignore = (): void => undefined;
    const model = await fitAsync(call, rows, { signal, timeoutMs: TIMEOUT_MS, onWarning: ignore, onTrace: ignore });
    const id = randomUUID();
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, `${id}.json`), JSON.stringify(model));
    return [201, describe(id, model)];
  }
  const id = /\/models\/([\da-f-]{36})/.exec(route)?.[1];
  if (id && route === `GET /models/${id}`) return [200, describe(id, await readModel(folder, id))];
  if (id && route === `POST /models/${id}/predict`) {
    const [model, { rows }] = [await readModel(folder, id), await readBody(request)];
    const warnings: Warning[] = [];
    const onWarning = (warning: Warning): void => void warnings.push(warning);
    const predictions = model.predict(rows, {
      type: "response",
      newLevels: "missing",
      timeoutMs: TIMEOUT_MS,
      onWarning,
    });
    return [200, { predictions: Array.from(predictions), warnings }];
  }
  throw new HttpError(404, "There is no such route.");
}

function failure(error: unknown): [number, object] {
  if (error instanceof HttpError) return [error.status, { message: error.message }];
  if (error instanceof TildefitError) {
    const { code, reason, line, column, row, columnName } = error;
    return [422, { code, message: reason, line, column, row, columnName }];
  }
  console.error(error);
  return [500, { message: "The service failed." }];
}

/** The service, which keeps its models in `folder`. */
export function createService(folder: string): Server {
  return createServer(async (request, response) => {
    // A client that hangs up ends its fit.
    const controller = new AbortController();
    response.on("close", () => controller.abort());
    const [status, body] = await answer(request, folder, controller.signal).catch(failure);
    request.resume();
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
}

const [, script, port = "8080", folder = "models"] = process.argv;
if (script && import.meta.url === pathToFileURL(script).href)
  createService(folder).listen(Number(port), "127.0.0.1", () => console.log(`Listening on http://127.0.0.1:${port}`));
