import type { Context } from "../context";
import type { Stream } from "../data/chunked";
import type { DataFrame } from "../data/frame";
import { wait } from "../task";

/** Some rows, and the share of all rows that has been read with them, where it is known. */
export interface Portion {
  readonly rows: DataFrame;
  readonly fraction?: number;
}

/** One call's access to rows that are not in memory. */
export interface Reading {
  readonly names: readonly string[];
  readonly fromFile: boolean;
  /** Columns that a formula's dot leaves out. */
  readonly indexNames?: readonly string[];
  /** The caller's code gives the rows in each pass, so only a whole pass can show that it starts again. */
  readonly isReadAfresh?: boolean;
  /** Work that must be done once before these columns can be visited. It reports its own progress. */
  prepare?(columns: readonly string[]): Promise<void>;
  portions(columns: readonly string[]): AsyncIterable<Portion>;
  close(): Promise<void>;
}

/** A stream that a list can join with others. */
export interface ReadableSource extends Stream {
  read(context: Context): Promise<Reading>;
}

/** The longest that a pass keeps timers, signals and a page's clicks waiting. */
const TURN_MS = 30;

/** Adds what all streams share: counting passes, reporting progress, and stopping when asked. */
export function streamOf(read: (context: Context) => Promise<Reading>): ReadableSource {
  return {
    kind: "stream",
    read,
    *open(context) {
      context.tick();
      const reading = yield* wait(read(context));
      let pass = 0;
      const scan = async (
        columns: readonly string[],
        visit: (rows: DataFrame, first: number) => void,
      ): Promise<void> => {
        await reading.prepare?.(columns);
        if (pass === 0 && reading.prepare) pass++;
        const stage = ++pass === 1 ? "reading" : "fitting";
        let done = 0;
        let turnEnd = performance.now() + TURN_MS;
        for await (const { rows, fraction } of reading.portions(columns)) {
          if (rows.rowCount > 0) visit(rows, done);
          context.tick({ stage, pass, rows: (done += rows.rowCount), fraction });
          if (performance.now() < turnEnd) continue;
          await new Promise((resolve) => setTimeout(resolve));
          turnEnd = performance.now() + TURN_MS;
        }
      };
      const head = async (columns: readonly string[], visit: (rows: DataFrame) => void): Promise<void> => {
        if (reading.isReadAfresh) return scan(columns, (rows, first) => void (first === 0 && visit(rows)));
        await reading.prepare?.(columns);
        for await (const { rows } of reading.portions(columns)) if (rows.rowCount > 0) return visit(rows);
      };
      return {
        names: reading.names,
        fromFile: reading.fromFile,
        indexNames: reading.indexNames,
        *scan(columns, visit) {
          yield* wait(scan([...new Set(columns)], visit));
        },
        *head(columns, visit) {
          yield* wait(head([...new Set(columns)], visit));
        },
        *close() {
          yield* wait(reading.close());
        },
      };
    },
  };
}
