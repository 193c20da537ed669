import type { Context, Progress } from "../context";
import { TildefitError } from "../errors";
import { wait, type Task } from "../task";
import type { Dialect } from "./dialects";

/** A row of a result: its values in order, as an array or as an object. */
export type SqlResultRow = readonly unknown[] | Readonly<Record<string, unknown>>;

/** Runs one statement and gives all its rows. When `signal` aborts, it should cancel the statement in the engine. */
export type SqlQuery = (
  sql: string,
  options: { readonly signal: AbortSignal },
) => Promise<readonly SqlResultRow[]> | readonly SqlResultRow[];

/** A number in a result. Drivers give big integers, NaN and the infinities as numbers, bigints or text. */
export const numberIn = (cell: unknown): number => (cell === null || cell === undefined ? NaN : Number(cell));

const TICK_MS = 20;
/** How long a query is given to stop, so that its connection is free again when the call ends. */
const GRACE_MS = 500;

/** The queries of one call on one table. */
export class Session {
  #passes = 0;
  #rowCount?: number;

  constructor(
    readonly dialect: Dialect,
    /** Its quoted name. */
    readonly table: string,
    private readonly query: SqlQuery,
    readonly context: Context,
  ) {}

  /** The rows of a statement, as arrays. */
  *run(statement: string): Task<unknown[][]> {
    this.context.tick();
    const rows = yield* wait(this.#watched(statement));
    if (Array.isArray(rows) && rows.every((row) => typeof row === "object" && row !== null))
      return rows.map(Object.values);
    throw new TildefitError("query-failed", "query must give an array of rows, each an array or an object.");
  }

  /** Runs a statement that reads the whole table, and reports that as a pass. */
  *pass(statement: string, stage: Progress["stage"]): Task<unknown[][]> {
    const pass = ++this.#passes;
    this.context.tick({ stage, pass, rows: 0, fraction: 0 });
    return yield* this.run(statement);
  }

  /** Reports the end of the last pass. */
  passed(stage: Progress["stage"], rows: number): void {
    this.context.tick({ stage, pass: this.#passes, rows, fraction: 1 });
  }

  /** Notes how many rows the table has, which must be what an earlier pass found. */
  counted(rowCount: number): void {
    this.#rowCount ??= rowCount;
    if (rowCount !== this.#rowCount) throw this.changed(`it had ${this.#rowCount} rows, and then ${rowCount}`);
    this.passed("reading", rowCount);
  }

  changed(how: string): TildefitError {
    return new TildefitError(
      "source-changed",
      `The table ${this.table} changed during the fit: ${how}. Fit a snapshot of it.`,
    );
  }

  /** Waits for a statement, and aborts it as soon as the call is cancelled or out of time. */
  async #watched(statement: string): Promise<unknown> {
    const controller = new AbortController();
    const answer = (async () => this.query(statement, { signal: controller.signal }))();
    const ended = answer.then(
      () => true,
      () => true,
    );
    try {
      while (!(await within(ended, TICK_MS))) this.context.tick();
      this.context.tick();
    } catch (error) {
      controller.abort(error);
      await within(ended, GRACE_MS);
      throw error;
    }
    return answer.catch((cause: unknown) => {
      const reason = cause instanceof Error ? cause.message : String(cause);
      throw new TildefitError("query-failed", `A query of ${this.table} failed: ${reason}`, { cause });
    });
  }
}

/** Whether `ended` comes in time. */
export function within(ended: Promise<boolean>, milliseconds: number): Promise<boolean> {
  let timer: ReturnType<typeof setTimeout>;
  const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, milliseconds, false)));
  return Promise.race([ended, late]).finally(() => clearTimeout(timer));
}
