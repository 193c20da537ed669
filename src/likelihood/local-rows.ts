import type { Context } from "../context";
import type { Chunk, ModelFrame } from "../design/model-frame";
import type { Task } from "../task";
import { totalRows } from "./fused";
import type { Rows } from "./pass";
import { planPass } from "./plan";
import { createSampler } from "./sample";

/** Rows that this process can read: all in one `chunk`, or a chunk at a time. */
export interface ChunkedRows {
  readonly frame: ModelFrame;
  readonly count: number;
  readonly chunk?: Chunk;
  scan(visit: (chunk: Chunk, sourceRow: (index: number) => number) => void): Task<void>;
}

const SEGMENT_ROWS = 32_768;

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
      // Each segment is summed from zero, and the segments in order, so who sums which changes nothing.
      const segmentRows = Math.max(SEGMENT_ROWS, 4 * plan.size);
      let totals: Float64Array | undefined;
      let done = 0;
      passes++;
      const visit = (chunk: Chunk): void => {
        for (let from = 0; from < chunk.length; from += segmentRows) {
          const to = Math.min(from + segmentRows, chunk.length);
          const part = totalRows(plan, chunk, from, to);
          if (totals) for (let i = 0; i < part.length; i++) totals[i] += part[i];
          totals ??= part;
          done += to - from;
          context.tick({ stage: "fitting", pass: passes, rows: done, fraction: done / count });
        }
      };
      if (data.chunk) visit(data.chunk);
      else yield* data.scan(visit);
      return collect(totals ?? new Float64Array(plan.size));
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
