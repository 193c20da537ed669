import { threadsOfCall } from "../../deadline";
import { answer, awaited, DONE, isReady, WAITING, workersFor, type Thread } from "../../numeric/threads";
import { writeBytes } from "../decode";
import { bytesOfColumn, type Block } from "./block";
import { INPUT, load, roomAfter } from "./kernel";

/** As `groupCells` has them. */
const TABLE_BYTES = 4 * 8192;
export const GROUP_WORDS = 12;
/** What the kernels write for each row, before the groups. */
const ROW_BYTES = 20;
/** The most memory that a batch of several blocks takes. It is about half a millisecond's work. */
const BATCH_BYTES = 2 ** 21;
/** The caller reads only every third batch, since it must also tally them all. */
const OWN_TURN = 3;
/** A worker is kept this many batches ahead, so that it never has to be woken. */
const AHEAD = 6;

/** One column's cells in some consecutive blocks. */
interface Batch {
  readonly parts: Uint8Array[];
  length: number;
  rowCount: number;
}

/** A batch's cells, with what `readNumerals` and `groupCells` made of them. They last until the next batch is read. */
export interface ReadCells {
  readonly bytes: Uint8Array;
  readonly values: Float64Array;
  readonly patterns: Int32Array;
  readonly ends: Int32Array;
  readonly places: Int32Array;
  readonly groups: Int32Array;
}

/** Asks a worker to read a batch. `memory` starts with its state and number of groups, and is then laid out as the kernel's. */
export interface CellsMessage {
  readonly kind: "cells";
  readonly memory: SharedArrayBuffer;
  readonly length: number;
  readonly rowCount: number;
  readonly byText: boolean;
}

const roomFor = (rowCount: number): number => (ROW_BYTES + 4 * GROUP_WORDS) * rowCount;
const sizeOf = (length: number, rowCount: number): number => roomAfter(length) + roomFor(rowCount);

/** The first block stands alone, because it mostly settles how the rest are grouped. */
function batchesOf(blocks: readonly Block[], position: number): Batch[] {
  const batches: Batch[] = [];
  for (const block of blocks) {
    const bytes = bytesOfColumn(block, position);
    let last = batches[batches.length - 1];
    if (batches.length < 2 || sizeOf(last.length + bytes.length, last.rowCount + block.rowCount) > BATCH_BYTES)
      batches.push((last = { parts: [], length: 0, rowCount: 0 }));
    last.parts.push(bytes);
    last.length += bytes.length;
    last.rowCount += block.rowCount;
  }
  return batches;
}

function cellsIn(memory: ArrayBufferLike, { length, rowCount }: Batch, groupCount: number): ReadCells {
  const values = new Float64Array(memory, roomAfter(length), rowCount);
  const words = (before: number, count = rowCount): Int32Array =>
    new Int32Array(memory, values.byteOffset + 4 * before * rowCount, count);
  const [bytes, groups] = [new Uint8Array(memory, INPUT, length), words(5, GROUP_WORDS * groupCount)];
  return { bytes, values, patterns: words(2), ends: words(3), places: words(4), groups };
}

function readCells(batch: Batch, byText: boolean): ReadCells {
  const { rowCount } = batch;
  const { kernel, buffer, free } = load(batch.parts, roomFor(rowCount) + TABLE_BYTES);
  const { patterns, ends, places, groups } = cellsIn(buffer, batch, 0);
  const numerals = [INPUT, rowCount, free, patterns.byteOffset, ends.byteOffset] as const;
  kernel.readNumerals(...numerals);
  const count = kernel.groupCells(...numerals, byText, free + roomFor(rowCount), groups.byteOffset, places.byteOffset);
  return cellsIn(buffer, batch, count);
}

/** A worker's side of {@link submit}. */
export function serveCells({ memory, length, rowCount, byText }: CellsMessage): void {
  const header = new Int32Array(memory, 0, 2);
  answer(header, () => {
    const { values, groups } = readCells({ parts: [new Uint8Array(memory, INPUT, length)], length, rowCount }, byText);
    const written = new Uint8Array(values.buffer, values.byteOffset, ROW_BYTES * rowCount + groups.byteLength);
    new Uint8Array(memory).set(written, values.byteOffset);
    header[1] = groups.length / GROUP_WORDS;
  });
}

/** The memory that each worker shares with this thread. */
const memories = new WeakMap<Thread, SharedArrayBuffer[]>();

/** Hands a batch to a worker, and gives the function that waits for its cells. That gives nothing if the worker failed. */
function submit(worker: Thread, slot: number, batch: Batch, byText: boolean): (() => ReadCells | false) | undefined {
  const { parts, length, rowCount } = batch;
  if (!memories.has(worker)) memories.set(worker, []);
  const memory = (memories.get(worker)![slot] ??= new SharedArrayBuffer(BATCH_BYTES));
  const header = new Int32Array(memory, 0, 2);
  // A call that was cancelled may have left a batch with the worker.
  awaited(worker, header);
  if (!isReady(worker) || sizeOf(length, rowCount) > BATCH_BYTES) return undefined;
  writeBytes(parts, new Uint8Array(memory, INPUT));
  Atomics.store(header, 0, WAITING);
  worker.port.postMessage({ kind: "cells", memory, length, rowCount, byText } satisfies CellsMessage);
  return () => awaited(worker, header) === DONE && cellsIn(memory, batch, header[1]);
}

/** Reads one column of some blocks, a batch at a time and in order. Numerals are grouped by their text while `byText` holds. */
export function* readBatches(blocks: readonly Block[], position: number, byText: () => boolean): Generator<ReadCells> {
  const batches = batchesOf(blocks, position);
  const [worker] = batches.length > AHEAD ? workersFor(threadsOfCall()) : [];
  const replies: ReturnType<typeof submit>[] = [];
  for (let i = 0, sent = 0; i < batches.length; i++) {
    for (; i > 0 && worker && sent < Math.min(i + AHEAD, batches.length); sent++)
      if (sent % OWN_TURN) replies[sent] = submit(worker, sent % AHEAD, batches[sent], byText());
    yield replies[i]?.() || readCells(batches[i], byText());
  }
}
