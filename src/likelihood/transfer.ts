import type { CellsMessage } from "../data/csv/batches";
import type { Chunk } from "../design/model-frame";
import type { Program } from "../expr/program";
import { WAITING, type StartMessage } from "../numeric/threads";
import type { UsedSlots } from "./job";
import type { Plan } from "./plan";

/** What a worker needs for the segments of one job. */
export interface JobDescription {
  readonly plan: Omit<Plan, "program">;
  /** Whole columns by their slots, and the slots that are copied into transfer buffers instead. */
  readonly shared: readonly Float64Array[];
  readonly copied: UsedSlots;
}

export interface Segment {
  readonly transfer: number;
  readonly from: number;
  readonly to: number;
}

/**
 * What a worker is told: to say that it runs, to read a CSV's cells, to collect its views of old columns, to map new ones, a
 * job, each of its segments, and that no more come.
 */
export type Message =
  | StartMessage
  | CellsMessage
  | { readonly kind: "collect" }
  | { readonly kind: "touch"; readonly columns: readonly Float64Array[] }
  | {
      readonly kind: "plan";
      readonly description: JobDescription;
      /** Left out if it is the last plan's, which the worker has ready to run. */
      readonly program?: Program;
      readonly buffers: readonly SharedArrayBuffer[];
    }
  | ({ readonly kind: "segment" } & Segment)
  | { readonly kind: "end" };

const HEADER = 64;

/** Shared memory that carries one segment's rows to a worker, and its totals back. */
export class TransferBuffer {
  readonly state: Int32Array;
  /** The segment that is out with a worker, if one is. */
  segment?: number = undefined;

  constructor(readonly buffer: SharedArrayBuffer) {
    this.state = new Int32Array(buffer, 0, 1);
  }

  /** Rounded up to a power of two, so that one set of buffers serves most plans. */
  static bytesFor(size: number, { numbers, codes }: UsedSlots, rows: number): number {
    return 2 ** Math.ceil(Math.log2(HEADER + 8 * size + rows * (8 * numbers.length + 4 * codes.length)));
  }

  totals(size: number): Float64Array {
    return new Float64Array(this.buffer, HEADER, size);
  }

  readTotals(into: Float64Array): Float64Array {
    into.set(this.totals(into.length));
    return into;
  }

  /** The rows in the buffer. Its slots are added to `numbers`. */
  chunk(size: number, used: UsedSlots, length: number, numbers: Float64Array[] = []): Chunk {
    const codes: Int32Array[] = [];
    const first = HEADER + 8 * size;
    used.numbers.forEach((slot, i) => (numbers[slot] = new Float64Array(this.buffer, first + 8 * length * i, length)));
    const rest = first + 8 * length * used.numbers.length;
    used.codes.forEach((slot, i) => (codes[slot] = new Int32Array(this.buffer, rest + 4 * length * i, length)));
    return { length, numbers, codes };
  }

  fill(size: number, used: UsedSlots, source: Chunk, from: number, to: number): void {
    const { numbers, codes } = this.chunk(size, used, to - from);
    for (const slot of used.numbers) numbers[slot].set(source.numbers[slot].subarray(from, to));
    for (const slot of used.codes) codes[slot].set(source.codes[slot].subarray(from, to));
    Atomics.store(this.state, 0, WAITING);
  }
}
