import type { Chunk } from "../design/model-frame";
import { zeros } from "../numeric/pool";
import { resultSize, totalRows } from "./fused";
import type { Plan } from "./plan";

/** The slots of a chunk that a plan reads. */
export interface UsedSlots {
  readonly numbers: readonly number[];
  readonly codes: readonly number[];
}

export function usedSlots({ layouts, inputs }: Plan): UsedSlots {
  const products = layouts.flatMap(({ indicators, dense }) => [...indicators, ...dense]);
  const named = inputs.flatMap((input) =>
    input.kind === "slot" ? input.slot : input.kind === "predictor" ? (input.offset ?? []) : [],
  );
  return {
    numbers: [...new Set([...named, ...products.flatMap((product) => product.numbers)])],
    codes: [...new Set(products.flatMap((product) => product.factors))],
  };
}

/** One plan over one chunk, of which it reads the `used` slots. */
export interface Job {
  readonly plan: Plan;
  readonly chunk: Chunk;
  readonly used: UsedSlots;
  readonly segmentRows: number;
  /** The arrays of segments whose totals have been added. New ones would cost page faults. */
  readonly spare: Float64Array[];
}

export const endOf = ({ chunk, segmentRows }: Job, segment: number): number =>
  Math.min((segment + 1) * segmentRows, chunk.length);

/** Room for a segment's totals, not cleared. Only the last segment needs less than the others. */
export function roomFor(job: Job, segment: number): Float64Array {
  const size = resultSize(job.plan, endOf(job, segment) - segment * job.segmentRows);
  return job.spare.pop()?.subarray(0, size) ?? zeros(size);
}

export const sumSegment = (job: Job, segment: number): Float64Array =>
  totalRows(job.plan, job.chunk, segment * job.segmentRows, endOf(job, segment), roomFor(job, segment));
