import type { Chunk } from "../design/model-frame";
import { addInto } from "../numeric/sums";
import { BLOCK_ROWS } from "../numeric/workspace";
import { totalRows } from "./fused";
import type { Plan } from "./plan";
import { hireTeam } from "./threads";

/** Work is counted in numbers read. A segment takes about a millisecond, and a team pays from about 16 of them. */
const SEGMENT_WORK = 2 ** 18;
const TEAM_WORK = 2 ** 22;

/** The slots of a chunk that a plan reads. */
export interface UsedSlots {
  readonly numbers: readonly number[];
  readonly codes: readonly number[];
}

function usedSlots({ layouts, inputs }: Plan): UsedSlots {
  const products = layouts.flatMap(({ strips, dense }) => [...strips, ...dense]);
  const named = [...inputs.values()].flatMap((input) =>
    input.kind === "slot" ? input.slot : input.kind === "predictor" ? (input.offset ?? []) : [],
  );
  return {
    numbers: [...new Set([...named, ...products.flatMap((product) => product.numbers)])],
    codes: [...new Set(products.flatMap((product) => product.factors))],
  };
}

/** Adds up one plan's totals over chunks. */
export interface Accumulator {
  /** `onRows` hears of each segment done. */
  add(chunk: Chunk, onRows: (rows: number) => void): void;
  readonly totals: Float64Array;
}

/**
 * Cuts rows into segments by a rule that ignores the number of threads. Each segment is summed from zero, and the
 * segments are added in order, so which thread sums which changes no bit of the result.
 */
export function accumulator(plan: Plan, count: number, threads: number | undefined): Accumulator {
  const used = usedSlots(plan);
  const rowWork = used.numbers.length + 4 * used.codes.length + plan.program.nodes.length / 4;
  const segmentRows = BLOCK_ROWS * Math.ceil(Math.max(SEGMENT_WORK, 24 * plan.size) / rowWork / BLOCK_ROWS);
  const totals = new Float64Array(plan.size);
  return {
    totals,
    add(chunk, onRows) {
      const segments = Math.ceil(chunk.length / segmentRows);
      const end = (segment: number): number => Math.min((segment + 1) * segmentRows, chunk.length);
      const sum = (segment: number): Float64Array => totalRows(plan, chunk, segment * segmentRows, end(segment));
      const done = new Map<number, Float64Array>();
      const team =
        segments > 1 && count * rowWork >= TEAM_WORK ? hireTeam(plan, used, segmentRows, threads) : undefined;
      try {
        for (let next = 0, added = 0; added < segments;) {
          team?.collect((segment, part) => done.set(segment, part ?? sum(segment)), next === segments);
          while (next < segments - 1 && team?.give(next, chunk, next * segmentRows, end(next), segments - next)) next++;
          if (next < segments) done.set(next, sum(next++));
          for (let part; (part = done.get(added)); done.delete(added++)) {
            addInto(totals, part);
            onRows(end(added) - added * segmentRows);
          }
        }
      } finally {
        team?.dismiss();
      }
    },
  };
}
