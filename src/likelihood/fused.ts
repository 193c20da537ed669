import type { Chunk, ModelFrame } from "../design/model-frame";
import { compile } from "../expr/program";
import { zeros } from "../numeric/pool";
import { padded, Workspace } from "../numeric/workspace";
import type { Expr } from "../parser/expr";
import { addGram, addProducts, roomForSingles } from "./block-totals";
import { withBlocksAsOffsets } from "./by-level";
import { widthOf, type ColumnLayout } from "./layout";
import type { RowVariables } from "./pass";
import { Pipeline } from "./pipeline";
import { bindInputs, type Plan } from "./plan";

/** How many numbers `totalRows` gives for this many rows. */
export const resultSize = ({ size, reductions }: Pick<Plan, "size" | "reductions">, rows: number): number =>
  reductions.reduce((sum, { by }) => (by ? sum + rows : sum), size);

/**
 * The plan's totals over rows `from` up to `to` of a chunk, before `mirror`. After them come the rows' own values for
 * each total by level, for `addByLevel`.
 */
export function totalRows(
  plan: Plan,
  chunk: Chunk,
  from: number,
  to: number,
  result = zeros(resultSize(plan, to - from)),
): Float64Array {
  // Not `lend`, since V8 would compile the whole pass into its callback again after each collection.
  const space = Workspace.take();
  try {
    return totalIn(space, plan, chunk, from, to, result);
  } finally {
    Workspace.release(space);
  }
}

function totalIn(
  space: Workspace,
  plan: Plan,
  chunk: Chunk,
  from: number,
  to: number,
  result: Float64Array,
): Float64Array {
  const pipeline = Pipeline.of(space, plan, to - from);
  const { blocks, machine, blockRows } = pipeline;
  const singles = plan.inSingles ? roomForSingles(space, Math.max(...plan.layouts.map(widthOf))) : undefined;
  const totals = space.allocate(plan.size);
  space.fill(totals, plan.size, 0);
  for (let start = from; start < to; start += blockRows) {
    const rows = Math.min(blockRows, to - start);
    pipeline.run(chunk, start, rows);
    for (let i = 0, byLevel = 0; i < plan.reductions.length; i++) {
      const { left, right, by, first } = plan.reductions[i];
      const values = machine.output(i);
      const out = totals + 8 * first;
      space.clearPadding(values, rows);
      if (by) result.set(space.view(values, rows), plan.size + byLevel++ * (to - from) + start - from);
      else if (left === undefined) space.numbers[out / 8] += space.kernels.sum(values, padded(rows));
      else if (right === undefined) addProducts(blocks[left], out, values);
      else addGram(blocks[left], out, blocks[right], values, { isUnweighted: machine.isOne(i), singles });
    }
  }
  result.set(space.view(totals, plan.size));
  return result;
}

/** Completes the symmetric matrices among totals from `totalRows`. */
export function mirror({ reductions, layouts }: Plan, totals: Float64Array): Float64Array {
  for (let r = 0; r < reductions.length; r++) {
    const { left, right, by, first } = reductions[r];
    if (by || left === undefined || left !== right) continue;
    const { firstDense } = layouts[left];
    const width = widthOf(layouts[left]);
    for (let i = 0; i < width; i++) {
      for (let j = 0; j < i; j++) {
        const lower = first + i * width + j;
        const upper = first + j * width + i;
        totals[lower] = totals[upper] = totals[j < firstDense ? upper : lower];
      }
    }
  }
  return totals;
}

/** The value of each expression in each row of a chunk, and NaN where a factor that it depends on is missing. */
export function evaluateRows(
  exprs: readonly Expr[],
  variables: RowVariables,
  frame: ModelFrame,
  chunk: Chunk,
  results: Float64Array[] = exprs.map(() => new Float64Array(chunk.length)),
): Float64Array[] {
  const program = compile(exprs);
  const layouts: ColumnLayout[] = [];
  const [inputs, withOffsets] = withBlocksAsOffsets(bindInputs(program, variables, frame, layouts), chunk);
  const { complete, gaps } = fillGaps(withOffsets, layouts);
  Workspace.lend((space) => {
    const pipeline = Pipeline.of(space, { program, layouts, inputs }, chunk.length);
    for (let first = 0; first < chunk.length; first += pipeline.blockRows) {
      const rows = Math.min(pipeline.blockRows, chunk.length - first);
      pipeline.run(complete, first, rows);
      results.forEach((result, j) => result.set(space.view(pipeline.machine.output(j), rows), first));
    }
  });
  for (const result of results) for (const row of gaps) result[row] = NaN;
  return results;
}

/** The kernels take only real codes, so a missing one becomes the first level, and its row is noted. */
function fillGaps(chunk: Chunk, layouts: readonly ColumnLayout[]): { complete: Chunk; gaps: number[] } {
  const gaps: number[] = [];
  const isUsed = (slot: number): boolean =>
    layouts.some(({ indicators, dense }) => [...indicators, ...dense].some(({ factors }) => factors.includes(slot)));
  const codes = chunk.codes.map((column, slot) => {
    if (!isUsed(slot) || !column.includes(-1)) return column;
    return column.map((code, row) => (code < 0 ? (gaps.push(row), 0) : code));
  });
  return { complete: { length: chunk.length, numbers: chunk.numbers, codes }, gaps };
}
