import type { Chunk, ModelFrame } from "../design/model-frame";
import { Machine } from "../expr/machine";
import { compile } from "../expr/program";
import { BLOCK_ROWS, padded, Workspace, type Address } from "../numeric/workspace";
import type { Expr } from "../parser/expr";
import { Block } from "./block";
import type { Layout } from "./layout";
import type { RowVariables } from "./pass";
import { bindInputs, type Input, type Plan } from "./plan";

/** Numbers that fit in the processor's second-level cache, with room to spare. */
const CACHED_NUMBERS = 32_768;

type Step = (chunk: Chunk, first: number, rows: number) => void;

/** Takes a block of rows from the columns to the program's outputs, while the block is in cache. */
class Pipeline {
  readonly blockRows: number;
  readonly blocks: Block[];
  readonly machine: Machine;
  private readonly steps: Step[] = [];

  constructor(
    private readonly space: Workspace,
    { program, layouts, inputs }: Pick<Plan, "program" | "layouts" | "inputs">,
    length: number,
  ) {
    const columns = layouts.reduce((sum, { dense }) => sum + dense.length, 1);
    this.blockRows = Math.min(padded(length), BLOCK_ROWS, Math.max(256, padded(CACHED_NUMBERS / columns)));
    this.blocks = layouts.map((layout) => new Block(space, layout, this.blockRows));
    this.machine = new Machine(program, space, this.blockRows, (name) => this.place(inputs.get(name) as Input));
  }

  private place(input: Input): Address {
    const { space } = this;
    if (input.kind === "scalar") return space.scalar(input.value);
    const out = space.allocate(this.blockRows);
    const slot = input.kind === "slot" ? input.slot : input.kind === "predictor" ? input.offset : undefined;
    this.steps.push((chunk, first, rows) =>
      slot === undefined ? space.fill(out, padded(rows), 0) : space.load(out, chunk.numbers[slot], first, rows),
    );
    if (input.kind === "slot") return out;
    const block = this.blocks[input.layout];
    if (input.kind === "predictor") {
      const coefficients = space.store(input.coefficients);
      this.steps.push(() => block.addPredictor(out, coefficients));
    } else {
      const doubled = space.store(input.matrix.map((entry, i) => (i % (block.width + 1) === 0 ? entry : 2 * entry)));
      this.steps.push(() => block.addForm(out, doubled));
    }
    return out;
  }

  run(chunk: Chunk, first: number, rows: number): void {
    for (const block of this.blocks) block.load(chunk, first, rows);
    for (const step of this.steps) step(chunk, first, rows);
    this.machine.run(rows);
  }
}

/** The plan's totals over rows `from` up to `to` of a chunk. Nothing is allocated per row. */
export function totalRows(plan: Plan, chunk: Chunk, from: number, to: number): Float64Array {
  return Workspace.lend((space) => {
    const pipeline = new Pipeline(space, plan, to - from);
    const { blocks, machine, blockRows } = pipeline;
    const totals = space.allocate(plan.size);
    space.fill(totals, plan.size, 0);
    for (let start = from; start < to; start += blockRows) {
      const rows = Math.min(blockRows, to - start);
      pipeline.run(chunk, start, rows);
      for (let i = 0; i < plan.reductions.length; i++) {
        const { left, right, first } = plan.reductions[i];
        const [values, out] = [machine.outputs[i], totals + 8 * first];
        space.clearPadding(values, rows);
        if (left === undefined) space.numbers[out / 8] += space.kernels.sum(values, padded(rows));
        else if (right === undefined) blocks[left].addProducts(out, values);
        else blocks[left].addGram(out, blocks[right], values);
      }
    }
    const result = space.numbers.slice(totals / 8, totals / 8 + plan.size);
    for (const { left, right, first } of plan.reductions) {
      if (left !== undefined && left === right) blocks[left].mirror(result, first);
    }
    return result;
  });
}

/** The value of each expression in each row of a chunk, and NaN where a factor that it depends on is missing. */
export function evaluateRows(
  exprs: readonly Expr[],
  variables: RowVariables,
  frame: ModelFrame,
  chunk: Chunk,
): Float64Array[] {
  const program = compile(exprs);
  const layouts: Layout[] = [];
  const inputs = bindInputs(program, variables, frame, layouts);
  const results = exprs.map(() => new Float64Array(chunk.length));
  const { complete, gaps } = fillGaps(chunk, layouts);
  Workspace.lend((space) => {
    const pipeline = new Pipeline(space, { program, layouts, inputs }, chunk.length);
    for (let first = 0; first < chunk.length; first += pipeline.blockRows) {
      const rows = Math.min(pipeline.blockRows, chunk.length - first);
      pipeline.run(complete, first, rows);
      results.forEach((result, j) => result.set(space.view(pipeline.machine.outputs[j], rows), first));
    }
  });
  for (const result of results) for (const row of gaps) result[row] = NaN;
  return results;
}

/** The kernels take only real codes, so a missing one becomes the first level, and its row is noted. */
function fillGaps(chunk: Chunk, layouts: readonly Layout[]): { complete: Chunk; gaps: number[] } {
  const gaps: number[] = [];
  const isUsed = (slot: number): boolean =>
    layouts.some(({ strips, dense }) => [...strips, ...dense].some(({ factors }) => factors.includes(slot)));
  const codes = chunk.codes.map((column, slot) => {
    if (!column.includes(-1) || !isUsed(slot)) return column;
    return column.map((code, row) => (code < 0 ? (gaps.push(row), 0) : code));
  });
  return { complete: { ...chunk, codes }, gaps };
}
