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

async function rowsOf(pages: AsyncIterator<TrinoPage>): Promise<SqlResultRow[]> {
  const parts: unknown[][][] = [];
  for (;;) {
    // The end repeats the last page. That is the only one of a query which fails at once.
    const { done, value } = await pages.next();
    const page: TrinoPage | undefined = value;
    if (page?.error) throw new Error(page.error.message, { cause: page.error });
    if (done) return parts.flat();
    parts.push(page?.data ?? []);
  }
}

/** The `query` of `sqlTable` for a client of `trino-client`. */
export function trinoQuery(client: TrinoClient): SqlQuery {
  return async (sql, { signal }) => {
    const pages = await client.query(sql);
    // Trino starts a query when its first page is asked for.
    signal.throwIfAborted();
    // The client yields no page until one has rows, which a sum has only at its end. So the id is taken from its state.
    const idOf = (): string => (pages as unknown as { iter: { queryResult: TrinoPage } }).iter.queryResult.id;
    return cancellable(rowsOf(pages), signal, () => client.cancel(idOf()));
  };
}
