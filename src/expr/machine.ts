import { checkDeadline } from "../deadline";
import { TildefitError } from "../errors";
import { BLOCK_ROWS, ONE, padded, placeOf, Workspace, type Address } from "../numeric/workspace";
import { call, name, type Expr } from "../parser/expr";
import type { Native } from "./native";
import type { Primitive } from "./primitive";
import { compile, type Program } from "./program";
import { scheduleOf, type Instruction, type Schedule } from "./schedule";

/** Steps that kernels run without coming back to JavaScript, listed in the workspace; or else one that needs it. */
type Stage =
  | { readonly first: Address; end: Address; readonly instruction?: undefined }
  | { readonly instruction: Instruction; readonly table: Address };

/** As `runSteps` reads them. */
const STEP_WORDS = 5;

/** A program laid out in a workspace. */
export class Machine {
  private readonly schedule: Schedule;
  private readonly addresses: Address[] = [];
  private readonly setup: readonly Stage[];
  private readonly spread: readonly Stage[];
  private readonly steps: readonly Stage[];

  /**
   * `inputs` has a block for each variable that varies by row, and a `Workspace.scalar` for each that does not. One
   * that is `ONE` stays 1.
   */
  constructor(
    program: Program,
    private readonly space: Workspace,
    private readonly blockRows: number,
    inputs: readonly Address[],
  ) {
    const { addresses } = this;
    let kinds = "";
    for (let i = 0; i < inputs.length; i++)
      kinds += (addresses[i] = inputs[i]) === ONE ? "1" : inputs[i] & 1 ? "s" : "b";
    const { scalars, blockCount, setup, spread, steps } = (this.schedule = scheduleOf(program, kinds));
    const firstScalar = space.store(scalars) + 1;
    for (let i = 0; i < scalars.length; i += 4) addresses.push(firstScalar + 8 * i);
    for (let i = 0; i < blockCount; i++) addresses.push(space.allocate(blockRows));
    this.setup = this.staged(setup, false);
    this.spread = this.staged(spread, false);
    this.steps = this.staged(steps, blockRows >= REMEMBERED / 4);
  }

  /** Where one of the program's outputs is after `run`. */
  output(index: number): Address {
    return this.addresses[this.schedule.outputs[index]];
  }

  isOne(index: number): boolean {
    return this.schedule.ones[index];
  }

  /** Computes what is the same in every row. Call it after the scalar inputs change, and before `run`. */
  setUp(): void {
    this.execute(this.setup, 4);
    this.execute(this.spread, this.blockRows);
  }

  run(rows: number): void {
    this.execute(this.steps, rows);
  }

  private staged(instructions: readonly Instruction[], remembers: boolean): Stage[] {
    const { addresses, space } = this;
    const stages: Stage[] = [];
    let next = space.allocate((STEP_WORDS * instructions.length + 1) >> 1);
    for (const instruction of instructions) {
      const { primitive, out, x, y, z } = instruction;
      if (!primitive.kernel) {
        stages.push({
          instruction,
          table: remembers && primitive.costly && primitive.arity === 1 ? emptyTable(space) : 0,
        });
        continue;
      }
      const step = [placeOf(primitive.kernel), addresses[out] & ~1, addresses[x], addresses[y], addresses[z]];
      space.integers.set(step, next / 4);
      const last = stages.at(-1);
      if (last && !last.instruction) last.end += 4 * STEP_WORDS;
      else stages.push({ first: next, end: next + 4 * STEP_WORDS });
      next += 4 * STEP_WORDS;
    }
    return stages;
  }

  private execute(stages: readonly Stage[], count: number): void {
    for (let i = 0; i < stages.length; i++) {
      const stage = stages[i];
      if (stage.instruction) this.inJavaScript(stage.instruction, stage.table, count);
      else this.space.kernels.runSteps(stage.first, stage.end, padded(count));
    }
  }

  private inJavaScript({ primitive, out, x, y, z, operands }: Instruction, table: Address, count: number): void {
    const { addresses, space } = this;
    const target = addresses[out] & ~1;
    const apply = primitive.scalar as Scalar;
    if (primitive.native)
      natively(
        primitive.native,
        space,
        target,
        operands.map((operand) => addresses[operand]),
        count,
      );
    else if (table) remembering(apply, space.numbers, table, target, addresses[x], padded(count));
    else
      rowByRow(
        primitive.costly && primitive.arity > 1 ? timed(apply) : apply,
        space.numbers,
        target,
        addresses[x],
        addresses[y],
        addresses[z],
        padded(count),
      );
  }
}

type Scalar = NonNullable<Primitive["scalar"]>;

/** A tail of a distribution with huge parameters takes milliseconds, so the clock is read for each row. */
const timed =
  (apply: Scalar): Scalar =>
  (x, y, z) => (checkDeadline(), apply(x, y, z));

/** A loop in JavaScript, for a primitive that has no SIMD kernel. */
function rowByRow(
  apply: Scalar,
  numbers: Float64Array,
  out: Address,
  x: Address,
  y: Address,
  z: Address,
  rows: number,
): void {
  const first = out >>> 3;
  if (x & y & z & 1)
    return void numbers.fill(apply(numbers[x >>> 3], numbers[y >>> 3], numbers[z >>> 3]), first, first + rows);
  for (let i = 0, a = x >>> 3, b = y >>> 3, c = z >>> 3; i < rows; i++, a += ~x & 1, b += ~y & 1, c += ~z & 1) {
    numbers[first + i] = apply(numbers[a], numbers[b], numbers[c]);
  }
}

function natively(
  native: Native,
  { numbers }: Workspace,
  out: Address,
  operands: readonly Address[],
  rows: number,
): void {
  const args = new Float64Array(operands.length);
  for (let i = 0; i < rows; i++) {
    for (let k = 0; k < args.length; k++) args[k] = numbers[(operands[k] >>> 3) + (operands[k] & 1 ? 0 : i)];
    numbers[(out >>> 3) + i] = native.compute(args);
  }
}

const REMEMBERED = 512;

function emptyTable(space: Workspace): Address {
  const table = space.allocate(2 * REMEMBERED);
  space.fill(table, 2 * REMEMBERED, NaN);
  return table;
}

/** Keeps the last value for each whole part of the argument, so that `lgamma(y + theta)` of counts is a look-up. */
function remembering(
  apply: Scalar,
  numbers: Float64Array,
  table: Address,
  out: Address,
  x: Address,
  rows: number,
): void {
  for (let i = 0; i < rows; i++) {
    const argument = numbers[(x >>> 3) + i];
    const entry = (table >>> 3) + 2 * (argument & (REMEMBERED - 1));
    if (numbers[entry] !== argument) {
      numbers[entry] = argument;
      numbers[entry + 1] = apply(argument, 0, 0);
    }
    numbers[(out >>> 3) + i] = numbers[entry + 1];
  }
}

/** Runs expressions of primitives over whole columns, a block at a time. */
export function computeColumns(
  exprs: readonly Expr[],
  inputs: ReadonlyMap<string, Float64Array | number>,
  length: number,
): Float64Array[] {
  const blockRows = Math.min(BLOCK_ROWS, padded(length));
  return Workspace.lend((space) => {
    const loads: { address: Address; column: Float64Array }[] = [];
    const program = compile(exprs);
    const addresses = program.inputs.map((variable) => {
      const column = inputs.get(variable);
      if (column === undefined) throw new TildefitError("unknown-name", `There is no variable "${variable}".`);
      if (typeof column === "number") return space.scalar(column);
      const address = space.allocate(blockRows);
      loads.push({ address, column });
      return address;
    });
    const machine = new Machine(program, space, blockRows, addresses);
    machine.setUp();
    const results = exprs.map(() => new Float64Array(length));
    for (let first = 0; first < length; first += blockRows) {
      const rows = Math.min(blockRows, length - first);
      for (const { address, column } of loads) space.load(address, column, first, rows);
      machine.run(rows);
      checkDeadline();
      results.forEach((result, j) => result.set(space.view(machine.output(j), rows), first));
    }
    return results;
  });
}

const OPERANDS = ["x", "y", "z"];
const calls = new Map<string, Expr[]>();

/** One primitive over columns of one length. A column of length 1 stands for every row. */
export function applyPrimitive(primitive: string, args: readonly Float64Array[]): Float64Array {
  const key = `${primitive} ${args.length}`;
  const exprs = calls.get(key) ?? [call(primitive, ...args.map((_, i) => name(OPERANDS[i])))];
  const length = args.find((arg) => arg.length !== 1)?.length ?? 1;
  const inputs = new Map(args.map((arg, i) => [OPERANDS[i], arg.length === 1 ? arg[0] : arg]));
  const [result] = computeColumns(exprs, inputs, length);
  calls.set(key, exprs);
  return result;
}
