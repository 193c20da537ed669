import { within, type SqlQuery, type SqlResultRow } from "./session";

const CANCEL_MS = 100;

/** Gives the result of `work`. Once `signal` aborts, `cancel` is repeated until it ends, as it may not have begun yet. */
async function cancellable<T>(work: Promise<T>, signal: AbortSignal, cancel: () => unknown): Promise<T> {
  const ended = work.then(
    () => true,
    () => true,
  );
  const insist = async (): Promise<void> => {
    do await cancel();
    while (!(await within(ended, CANCEL_MS)));
  };
  // The caller has given up, so nobody is left to tell if the engine refuses.
  const onAbort = (): void => void insist().catch(() => undefined);
  signal.addEventListener("abort", onAbort);
  return work.finally(() => signal.removeEventListener("abort", onAbort));
}

/** What is used of a connection of `@duckdb/node-api`. */
export interface DuckDbConnection {
  runAndReadAll(sql: string): Promise<{ getRows(): unknown[][] }>;
  interrupt(): void;
}

/** A connection interrupts whatever it is running, so queries wait here for their turn rather than inside it. */
const turns = new WeakMap<DuckDbConnection, Promise<unknown>>();

/** The `query` of `sqlTable` for a connection of `@duckdb/node-api`. */
export function duckdbQuery(connection: DuckDbConnection): SqlQuery {
  return (sql, { signal }) => {
    const run = async (): Promise<SqlResultRow[]> => {
      signal.throwIfAborted();
      return (await cancellable(connection.runAndReadAll(sql), signal, () => connection.interrupt())).getRows();
    };
    const result = (turns.get(connection) ?? Promise.resolve()).then(run);
    turns.set(
      connection,
      result.then(
        () => undefined,
        () => undefined,
      ),
    );
    return result;
  };
}

/** One page of a result of `trino-client`. */
export interface TrinoPage {
  readonly id: string;
  readonly data?: unknown[][];
  readonly error?: { readonly message: string };
}

/** What is used of a `Trino` client of `trino-client`. */
export interface TrinoClient {
  query(sql: string): Promise<AsyncIterator<TrinoPage>>;
  cancel(queryId: string): Promise<unknown>;
}

/** The state behind the client's iterator, which polls unseen until a page has rows. A sum has none before its end. */
interface TrinoPoller {
  readonly queryResult: TrinoPage & { readonly nextUri?: string };
  hasNext(): boolean;
}

/** How axios, which the client uses, reports a refusal. */
interface HttpError {
  readonly response?: { readonly status: number; readonly headers?: Readonly<Record<string, string>> };
}

/** Trino's client protocol asks for another try after these, which come from a gateway in front of it. */
const PASSING_STATUSES = [429, 502, 503, 504];
const MOST_RETRIES = 8;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 60_000;
const CANCEL_PATIENCE_MS = 1000;

/** Repeats a request that a gateway turned away, with growing pauses. The count starts again when `place` has moved on. */
async function retried<T>(request: () => Promise<T>, signal: AbortSignal, place?: () => unknown): Promise<T> {
  for (let retries = 0; ; retries++) {
    signal.throwIfAborted();
    const before = place?.();
    try {
      return await request();
    } catch (error) {
      const { status = 0, headers } = (error as HttpError).response ?? {};
      if (place?.() !== before) retries = 0;
      if (!PASSING_STATUSES.includes(status) || retries === MOST_RETRIES) throw error;
      const asked = 1000 * Number(headers?.["retry-after"]);
      await pause(Math.min(asked || FIRST_PAUSE_MS * 2 ** retries, LONGEST_PAUSE_MS), signal);
    }
  }
}

/** Ends early if `signal` aborts. */
function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => (clearTimeout(timer), signal.removeEventListener("abort", end), resolve());
    const timer = setTimeout(end, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", end);
  });
}

async function rowsOf(next: () => Promise<IteratorResult<TrinoPage>>): Promise<SqlResultRow[]> {
  const parts: unknown[][][] = [];
  for (;;) {
    // The end repeats the last page. That is the only one of a query which fails at once.
    const { done, value } = await next();
    const page: TrinoPage | undefined = value;
    if (page?.error) throw new Error(page.error.message, { cause: page.error });
    if (done) return parts.flat();
    parts.push(page?.data ?? []);
  }
}

/** The `query` of `sqlTable` for a client of `trino-client`. */
export function trinoQuery(client: TrinoClient): SqlQuery {
  return async (sql, { signal }) => {
    const pages = await retried(() => client.query(sql), signal);
    const poller = (pages as { iter?: TrinoPoller }).iter;
    const nextUri = (): string | undefined => poller?.queryResult.nextUri;
    if (poller) poller.hasNext = () => !signal.aborted && Boolean(nextUri());
    const cancel = async (): Promise<unknown> => nextUri() && client.cancel(poller!.queryResult.id);
    try {
      return await cancellable(
        rowsOf(() => retried(() => pages.next(), signal, nextUri)),
        signal,
        cancel,
      );
    } catch (error) {
      // Trino starts a query when its first page is asked for, and an earlier cancellation is lost.
      void retried(cancel, AbortSignal.timeout(CANCEL_PATIENCE_MS)).catch(() => undefined);
      throw error;
    }
  };
}
