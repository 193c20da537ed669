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

/** Takes a block of rows from the columns to the program's outputs, while the block is in cache. */
class Pipeline {
  readonly blockRows: number;
  readonly blocks: Block[] = [];
  readonly machine: Machine;
  /** The inputs that vary by row, each with its block and the place of its coefficients. */
  private readonly feeds: { readonly input: RowInput; readonly out: Address; readonly constants: Address }[] = [];

  constructor(
    private readonly space: Workspace,
    { program, layouts, inputs }: Pick<Plan, "program" | "layouts" | "inputs">,
    length: number,
  ) {
    let columns = 1;
    for (let i = 0; i < layouts.length; i++) columns += layouts[i].dense.length;
    this.blockRows = Math.min(padded(length), BLOCK_ROWS, Math.max(256, padded(CACHED_NUMBERS / columns)));
    for (let i = 0; i < layouts.length; i++) this.blocks.push(new Block(space, layouts[i], this.blockRows));
    const addresses = program.inputs.map((name) => this.place(inputs.get(name) as Input));
    this.machine = new Machine(program, space, this.blockRows, addresses);
  }

  private place(input: Input): Address {
    const { space } = this;
    if (input.kind === "scalar") return space.scalar(input.value);
    let constants = input.kind === "predictor" ? space.store(input.coefficients) : 0;
    if (input.kind === "form") {
      const diagonal = this.blocks[input.layout].width + 1;
      constants = space.store(input.matrix.map((entry, i) => (i % diagonal === 0 ? entry : 2 * entry)));
    }
    const out = space.allocate(this.blockRows);
    this.feeds.push({ input, out, constants });
    return out;
  }

  run(chunk: Chunk, first: number, rows: number): void {
    const { space, blocks, feeds } = this;
    for (let i = 0; i < blocks.length; i++) blocks[i].load(chunk, first, rows);
    for (let i = 0; i < feeds.length; i++) {
      const { input, out, constants } = feeds[i];
      const slot = input.kind === "slot" ? input.slot : input.kind === "predictor" ? input.offset : undefined;
      if (slot === undefined) space.fill(out, padded(rows), 0);
      else space.load(out, chunk.numbers[slot], first, rows);
      if (input.kind === "predictor") blocks[input.layout].addPredictor(out, constants);
      else if (input.kind === "form") blocks[input.layout].addForm(out, constants);
    }
    this.machine.run(rows);
  }
}

type RowInput = Exclude<Input, { kind: "scalar" }>;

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
        const values = machine.output(i);
        const out = totals + 8 * first;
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
      results.forEach((result, j) => result.set(space.view(pipeline.machine.output(j), rows), first));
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
  return { complete: { length: chunk.length, numbers: chunk.numbers, codes }, gaps };
}
