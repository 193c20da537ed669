import type { Chunk } from "../design/model-frame";
import { Machine } from "../expr/machine";
import type { Program } from "../expr/program";
import { BLOCK_ROWS, ONE, padded, type Address, type Workspace } from "../numeric/workspace";
import { RowBlock } from "./row-block";
import type { Input, Plan } from "./plan";

type Work = Pick<Plan, "program" | "layouts" | "inputs">;

/** How one input of the program is filled. */
interface Feed {
  readonly kind: Input["kind"];
  /** The slot that it starts from, and the block that adds to it; -1 for none. */
  readonly slot: number;
  readonly layout: number;
  readonly out: Address;
  /** Where its coefficients or its matrix go. */
  readonly constants: Address;
}

const slotOf = (input: Input): number =>
  input.kind === "slot" ? input.slot : input.kind === "predictor" ? (input.offset ?? -1) : -1;
const isOne = (input: Input): boolean => input.kind === "scalar" && input.value === 1;
const layoutOf = (input: Input): number => (input.kind === "predictor" || input.kind === "form" ? input.layout : -1);

/** Takes a block of rows from the columns to the program's outputs, while the block is in cache. */
export class Pipeline {
  readonly blocks: RowBlock[];
  readonly machine: Machine;
  private readonly program: Program;
  private readonly feeds: Feed[];

  /** A pass is mostly laid out like an earlier one, and then only its numbers are written again. */
  static of(space: Workspace, work: Work, length: number): Pipeline {
    const blockRows = Math.min(padded(length), BLOCK_ROWS);
    const pipeline = Pipeline.kept(space, work, blockRows) ?? space.cache(() => new Pipeline(space, work, blockRows));
    pipeline.bind(work);
    return pipeline;
  }

  private static kept({ cached }: Workspace, work: Work, blockRows: number): Pipeline | undefined {
    for (let i = cached.length - 1; i >= 0; i--) {
      const pipeline = cached[i] as Pipeline;
      if (pipeline.program === work.program && pipeline.blockRows === blockRows && pipeline.serves(work))
        return pipeline;
    }
    return undefined;
  }

  private constructor(
    private readonly space: Workspace,
    { program, layouts, inputs }: Work,
    readonly blockRows: number,
  ) {
    this.program = program;
    this.blocks = layouts.map((layout) => new RowBlock(space, layout, blockRows));
    this.feeds = inputs.map((input): Feed => {
      const size =
        input.kind === "predictor" ? input.coefficients.length : input.kind === "form" ? input.matrix.length : 0;
      const out = isOne(input) ? ONE : input.kind === "scalar" ? space.scalar(0) : space.allocate(blockRows);
      return { kind: input.kind, slot: slotOf(input), layout: layoutOf(input), out, constants: space.allocate(size) };
    });
    this.machine = new Machine(
      program,
      space,
      blockRows,
      this.feeds.map((feed) => feed.out),
    );
  }

  private serves({ layouts, inputs }: Work): boolean {
    if (layouts.length !== this.blocks.length) return false;
    for (let i = 0; i < layouts.length; i++) if (layouts[i] !== this.blocks[i].layout) return false;
    for (let i = 0; i < this.feeds.length; i++) {
      const { kind, slot, layout, out } = this.feeds[i];
      const input = inputs[i];
      if (input.kind !== kind || slotOf(input) !== slot || layoutOf(input) !== layout) return false;
      if (isOne(input) !== (out === ONE)) return false;
    }
    return true;
  }

  private bind({ inputs }: Work): void {
    const { space, feeds } = this;
    for (let i = 0; i < feeds.length; i++) {
      const { out, constants } = feeds[i];
      const input = inputs[i];
      if (input.kind === "scalar") space.setScalar(out, input.value);
      else if (input.kind === "predictor") space.numbers.set(input.coefficients, constants / 8);
      else if (input.kind === "form") this.blocks[input.layout].storeQuadraticForm(constants, input.matrix);
    }
    this.machine.setUp();
  }

  run(chunk: Chunk, first: number, rows: number): void {
    const { space, blocks, feeds } = this;
    for (let i = 0; i < blocks.length; i++) blocks[i].load(chunk, first, rows);
    for (let i = 0; i < feeds.length; i++) {
      const { kind, slot, layout, out, constants } = feeds[i];
      if (kind === "scalar") continue;
      if (slot < 0) space.fill(out, padded(rows), 0);
      else space.load(out, chunk.numbers[slot], first, rows);
      if (kind === "predictor") blocks[layout].addPredictor(out, constants);
      else if (kind === "form") blocks[layout].addQuadraticForm(out, constants);
    }
    this.machine.run(rows);
  }
}
