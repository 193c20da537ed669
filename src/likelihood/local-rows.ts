import type { Context } from "../context";
import type { Chunk, ModelFrame } from "../design/model-frame";
import { BLOCK_ROWS } from "../numeric/workspace";
import type { Task } from "../task";
import { totalRows } from "./fused";
import type { Rows } from "./pass";
import { planPass } from "./plan";
import { createSampler } from "./sample";
import { accumulator } from "./segments";

/** Rows that this process can read: all in one `chunk`, or a chunk at a time. */
export interface ChunkedRows {
  readonly frame: ModelFrame;
  readonly count: number;
  readonly chunk?: Chunk;
  scan(visit: (chunk: Chunk, sourceRow: (index: number) => number) => void): Task<void>;
}

/** Runs passes on this machine. */
export function localRows(data: ChunkedRows, context: Context): Rows {
  const { frame, count } = data;
  let passes = 0;
  return {
    frame,
    count,
    scan: (visit) => data.scan(visit),
    *total(pass) {
      const { plan, collect } = planPass(pass, frame);
      const number = ++passes;
      if (data.chunk && count <= BLOCK_ROWS) {
        context.tick({ stage: "fitting", pass: number, rows: count, fraction: 1 });
        return collect(totalRows(plan, data.chunk, 0, count));
      }
      const sum = accumulator(plan, count, context.threads);
      let rows = 0;
      // A stream reports its own progress.
      const onRows = (more: number): void =>
        context.tick(data.chunk && { stage: "fitting", pass: number, rows: (rows += more), fraction: rows / count });
      yield* data.scan((chunk) => sum.add(chunk, onRows));
      return collect(sum.totals);
    },
    *sample(size) {
      if (data.chunk && count <= size) return data.chunk;
      const sampler = createSampler(count, size);
      yield* data.scan(sampler.add);
      return sampler.result();
    },
  };
}

/** The rows of one chunk, such as a sample. Its passes are no news to whoever watches the progress. */
export function rowsOfChunk(frame: ModelFrame, chunk: Chunk, context: Context): Rows {
  function* scan(visit: Parameters<ChunkedRows["scan"]>[0]): Task<void> {
    visit(chunk, (index) => index);
  }
  return localRows({ frame, count: chunk.length, chunk, scan }, { ...context, tick: () => context.tick() });
}
