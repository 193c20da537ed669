import type { Context } from "../context";
import { copyOf } from "../numeric/pool";
import { reserveColumns } from "../numeric/shared";
import { copyAndSum, sumOf } from "../numeric/sums";
import { hasWorkers, workersFor } from "../numeric/threads";
import type { Message } from "./transfer";

/** With fewer numbers than this, sharing them saves less than the workers spend on releasing them. */
const SHARED_FROM = 2 ** 21;
/** Each shared column has a cost of its own, which a short one does not repay. */
const SHARED_ROWS = 2 ** 12;
/** Rows that are copied between looks at the clock. */
const STEP_ROWS = 2 ** 15;

/** A worker takes about as long to start as a first formula takes to read, so for large data the two go on together. */
export function startWorkersFor(cells: number, { threads }: Context): void {
  if (cells >= SHARED_FROM) workersFor(threads);
}

/**
 * Copies of columns of one length, or nothing if a value is not finite. Large ones are checked as they are copied, into
 * memory that workers can read.
 */
export function copyIfFinite(columns: readonly Float64Array[], context: Context): Float64Array[] | undefined {
  const length = columns[0]?.length ?? 0;
  const isShared = length >= SHARED_ROWS && columns.length * length >= SHARED_FROM && hasWorkers(context.threads);
  return isShared ? sharedCopies(columns, length, context) : plainCopies(columns);
}

function plainCopies(columns: readonly Float64Array[]): Float64Array[] | undefined {
  const copies: Float64Array[] = [];
  for (const column of columns) {
    // Each is copied while it is still in cache.
    if (!Number.isFinite(sumOf(column))) return undefined;
    copies.push(copyOf(column));
  }
  return copies;
}

function sharedCopies(columns: readonly Float64Array[], length: number, context: Context): Float64Array[] | undefined {
  // A column with missing values mostly has one near its top. Finding it spares the copy of the columns before it.
  if (columns.some((column) => column.subarray(0, length / 64).includes(NaN))) return undefined;
  const workers = workersFor(context.threads).filter(({ isLost }) => !isLost);
  for (const { port } of workers) port.postMessage({ kind: "collect" } satisfies Message);
  const newColumn = reserveColumns(columns.length, length);
  const copies: Float64Array[] = [];
  // A few columns are made at a time, so that the later ones can take the memory of a model that was dropped.
  const atOnce = Math.ceil(SHARED_FROM / length);
  for (let j = 0; j < columns.length; j++) {
    if (j % atOnce === 0) {
      copies.push(...columns.slice(j, j + atOnce).map(newColumn));
      // Page faults are most of the cost of a first copy, so a worker takes them from the far end.
      workers[0]?.port.postMessage({ kind: "touch", columns: copies.slice(j) } satisfies Message);
    }
    for (let from = 0; from < length; from += STEP_ROWS) {
      const to = Math.min(from + STEP_ROWS, length);
      if (!Number.isFinite(copyAndSum(columns[j], copies[j], from, to))) return undefined;
      context.tick();
    }
  }
  return copies;
}
