import type { Context } from "../../context";
import { scanChunk, type Chunk, type ModelFrame } from "../../design/model-frame";
import type { Prepared } from "../../design/prepare";
import { TildefitError } from "../../errors";
import type { Codes } from "../../estimate/absorbed/sorted-rows";
import { dropUninformative, SINGLETON } from "../../estimate/absorbed/levels";
import type { Training } from "../../estimate/training";
import { translateCodes } from "../../expr/functions/factors";
import { evaluateRows } from "../../likelihood/fused";
import { localRows } from "../../likelihood/local-rows";
import { rowsAt } from "../../likelihood/sample";
import { checkLimit } from "../../limits";
import type { Expr } from "../../parser/expr";
import type { Task } from "../../task";
import type { Dropped } from "./fit";

/** The rows of a fit in memory, without those that their own effects fit exactly. */
export interface Informative {
  readonly training: Training;
  readonly dropped: Dropped;
  /** The positions of those among all the rows, and a flag for each row. */
  readonly omitted: readonly number[];
  readonly isOmitted: Uint8Array;
}

export const codesAt = ({ factors }: ModelFrame, chunk: Chunk, slot: number): Codes => ({
  codes: chunk.codes[slot],
  size: factors[slot].levels.length,
});

/** A solve for the effects reads the rows' levels dozens of times, so a stream's rows are gathered. */
export function* gathered({ rows, prepared }: Training, context: Context): Task<Chunk> {
  if (prepared.chunk) return prepared.chunk;
  const { numbers, factors } = rows.frame;
  const bytes = rows.count * (8 * numbers.length + 4 * factors.length);
  checkLimit(context.limits, "allocation", bytes, "bytes for the model's rows");
  return yield* rows.sample(rows.count);
}

/** Leaves out singletons, levels in which the response is always at one `edge`, and any rows known to be `separated`. */
export function informative(
  prepared: Prepared,
  chunk: Chunk,
  slots: readonly number[],
  { edge, ...rules }: { dropsSingletons: boolean; edge?: Expr; separated: readonly number[] },
  context: Context,
): Informative {
  const { frame } = prepared;
  const edges = edge && evaluateRows([edge], {}, frame, chunk)[0];
  const levelCounts = prepared.levelCounts.map((counts) => counts.slice());
  const factors = slots.map((slot) => ({ ...codesAt(frame, chunk, slot), counts: levelCounts[slot] }));
  const [reasons, omitted] = [dropUninformative(factors, { ...rules, edges }), [] as number[]];
  for (let row = 0; row < reasons.length; row++) if (reasons[row]) omitted.push(row);
  const singletons = omitted.filter((row) => reasons[row] === SINGLETON).length;
  if (omitted.length === chunk.length) {
    const cause =
      singletons === omitted.length
        ? "each is the only one of a level, or becomes so"
        : "the model fits each of them perfectly";
    throw new TildefitError("no-rows", `There are no rows to fit beside the absorbed factors: ${cause}.`);
  }
  levelCounts.forEach((counts, slot) => {
    if (!slots.includes(slot)) for (const row of omitted) counts[chunk.codes[slot][row]]--;
  });
  const narrowed = omitted.length > 0 ? without({ ...prepared, levelCounts }, chunk, omitted) : { ...prepared, chunk };
  return {
    training: { prepared: narrowed, rows: localRows(narrowed, context) },
    dropped: { singletons, perfect: omitted.length - singletons },
    omitted,
    isOmitted: reasons,
  };
}

/** The rows but some. The fit reads them in another order, so they are copied only if a result asks for them. */
function without(prepared: Prepared, all: Chunk, omitted: readonly number[]): Prepared {
  const [{ kept: before }, count] = [prepared, all.length - omitted.length];
  const inSource = (rows: Int32Array): Int32Array => (before ? translateCodes(rows, before) : rows);
  let rows: { chunk: Chunk; kept?: Int32Array } = { chunk: all };
  const narrowed = (): typeof rows => {
    if (rows.kept) return rows;
    const kept = new Int32Array(count);
    for (let row = 0, skipped = 0; row - skipped < count; row++) {
      if (row === omitted[skipped]) skipped++;
      else kept[row - skipped] = row;
    }
    return (rows = { chunk: rowsAt(rows.chunk, kept), kept: inSource(kept) });
  };
  return {
    ...prepared,
    count,
    omitted: Int32Array.from([...(prepared.omitted ?? []), ...inSource(Int32Array.from(omitted))]).sort(),
    get chunk() {
      return narrowed().chunk;
    },
    get kept() {
      return narrowed().kept;
    },
    scan: (visit) => scanChunk(narrowed().chunk, visit, narrowed().kept),
  };
}
