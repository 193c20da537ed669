import type { Context } from "../../context";
import { scanChunk, type Chunk, type ModelFrame } from "../../design/model-frame";
import type { Prepared } from "../../design/prepare";
import { TildefitError } from "../../errors";
import type { Codes } from "../../estimate/absorbed/cross-table";
import { markUninformative, PERFECT, SINGLETON } from "../../estimate/absorbed/levels";
import type { Training } from "../../estimate/training";
import { countCodes } from "../../expr/learning";
import { evaluateRows } from "../../likelihood/fused";
import { localRows, rowsOfChunk } from "../../likelihood/local-rows";
import { rowsAt } from "../../likelihood/sample";
import { checkLimit } from "../../limits";
import type { Expr } from "../../parser/expr";
import type { Task } from "../../task";
import type { Dropped } from "./fit";

/** The rows of a fit in memory, without those that their own effects fit exactly. */
export interface Informative {
  readonly training: Training;
  readonly chunk: Chunk;
  readonly dropped: Dropped;
}

export const codesAt = ({ factors }: ModelFrame, chunk: Chunk, slot: number): Codes => ({
  codes: chunk.codes[slot],
  size: factors[slot].levels.length,
});

/** A solve for the effects reads the rows' levels dozens of times, so a stream's rows are gathered. */
export function* gathered(training: Training, context: Context): Task<Informative> {
  const [{ rows, prepared }, dropped] = [training, { singletons: 0, perfect: 0 }];
  if (prepared.chunk) return { training, chunk: prepared.chunk, dropped };
  const { numbers, factors } = rows.frame;
  checkLimit(
    context.limits,
    "allocation",
    rows.count * (8 * numbers.length + 4 * factors.length),
    "bytes for the model's rows",
  );
  const chunk = yield* rows.sample(rows.count);
  return { training: { prepared, rows: rowsOfChunk(rows.frame, chunk, context) }, chunk, dropped };
}

/** Leaves out singletons, levels in which the response is always at one `edge`, and any rows known to be `separated`. */
export function informative(
  before: Informative,
  slots: readonly number[],
  { dropsSingletons, edge, separated = [] }: { dropsSingletons: boolean; edge?: Expr; separated?: readonly number[] },
  context: Context,
): Informative {
  const { prepared } = before.training;
  const { frame } = prepared;
  const reasons = new Uint8Array(before.chunk.length);
  for (const row of separated) reasons[row] = PERFECT;
  const edges = edge && evaluateRows([edge], {}, frame, before.chunk)[0];
  markUninformative(
    reasons,
    slots.map((slot) => codesAt(frame, before.chunk, slot)),
    dropsSingletons,
    edges,
  );
  if (!reasons.includes(SINGLETON) && !reasons.includes(PERFECT)) return before;

  const [kept, lost]: number[][] = [[], []];
  for (let row = 0; row < reasons.length; row++) (reasons[row] ? lost : kept).push(row);
  const singletons = lost.filter((row) => reasons[row] === SINGLETON).length;
  if (kept.length === 0) {
    const cause =
      singletons === lost.length
        ? "each is the only one of a level, or becomes so"
        : "the model fits each of them perfectly";
    throw new TildefitError("no-rows", `There are no rows to fit beside the absorbed factors: ${cause}.`);
  }
  const chunk = rowsAt(before.chunk, kept);
  const inSource = (rows: readonly number[]): Int32Array =>
    new Int32Array(rows).map((row) => prepared.kept?.[row] ?? row);
  const positions = inSource(kept);
  const narrowed: Prepared = {
    ...prepared,
    chunk,
    count: chunk.length,
    kept: positions,
    omitted: Int32Array.from([...(prepared.omitted ?? []), ...inSource(lost)]).sort(),
    levelCounts: frame.factors.map(({ levels }, slot) => countCodes(chunk.codes[slot], levels.length)),
    scan: (visit) => scanChunk(chunk, visit, positions),
  };
  const { dropped } = before;
  return {
    training: { prepared: narrowed, rows: localRows(narrowed, context) },
    chunk,
    dropped: { singletons: dropped.singletons + singletons, perfect: dropped.perfect + lost.length - singletons },
  };
}
