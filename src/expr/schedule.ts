import { memoized } from "../memo";
import type { Primitive } from "./primitive";
import type { Program } from "./program";
import { scalarNodes, withoutOnes, withProductsFused } from "./shorten";

/** A primitive from some registers into another. Unused operands repeat the first. */
export interface Instruction {
  readonly primitive: Primitive;
  readonly out: number;
  readonly x: number;
  readonly y: number;
  readonly z: number;
  /** All of them, for a user's function, which may have more than three. */
  readonly operands: readonly number[];
}

/**
 * A program with registers. They are numbered: the inputs first, then scalars, which hold one number, and then blocks,
 * which hold one for each row.
 */
export interface Schedule {
  /** The scalar registers as they start, each four times over, which is how kernels read them. */
  readonly scalars: Float64Array;
  readonly blockCount: number;
  /** What is the same in every row, and so is computed once. */
  readonly setup: readonly Instruction[];
  readonly steps: readonly Instruction[];
  readonly outputs: readonly number[];
  /** Copies each output that is the same in every row into its block. */
  readonly spread: readonly Instruction[];
  /** For each output, whether it is 1 in every row. */
  readonly ones: readonly boolean[];
}

const COPY: Primitive = { arity: 1, kernel: "copy" };
const schedulesOf = memoized<Program, Map<string, Schedule>>(() => new Map());

/** `kinds` has a letter for each of the program's inputs: "b" for a block, "s" for a scalar, and "1" for that one. */
export function scheduleOf(program: Program, kinds: string): Schedule {
  const known = schedulesOf(program);
  let schedule = known.get(kinds);
  if (!schedule) known.set(kinds, (schedule = build(program, kinds)));
  return schedule;
}

function build(program: Program, kinds: string): Schedule {
  const shorter = withoutOnes(program, kinds);
  const { outputs, inputs, ones } = shorter;
  const isScalar = scalarNodes(shorter, kinds);
  const nodes = withProductsFused(shorter, isScalar);
  const lastUse: number[] = [];
  const registers: number[] = [];
  const constants: number[] = [];
  let inputCount = 0;
  nodes.forEach(({ expr, operands }, i) => {
    for (const operand of operands) lastUse[operand] = i;
    if (expr.kind === "name") registers[i] = inputCount++;
    if (expr.kind === "name" || !isScalar[i]) return;
    registers[i] = inputs.length + constants.push(expr.kind === "number" ? expr.value : 0) - 1;
  });
  for (const output of outputs) lastUse[output] = Infinity;

  // A block is used again as soon as its value is dead, so that few enough are live to stay in cache.
  const firstBlock = inputs.length + constants.length;
  const spare: number[] = [];
  let blockCount = 0;
  const setup: Instruction[] = [];
  const steps: Instruction[] = [];
  nodes.forEach(({ primitive, operands }, i) => {
    if (!primitive) return;
    for (const operand of new Set(operands)) {
      if (lastUse[operand] === i && registers[operand] >= firstBlock) spare.push(registers[operand]);
    }
    registers[i] ??= spare.pop() ?? firstBlock + blockCount++;
    const all = operands.map((operand) => registers[operand]);
    const [x, y = x, z = x] = all;
    (isScalar[i] ? setup : steps).push({ primitive, out: registers[i], x, y, z, operands: all });
  });
  const spread: Instruction[] = [];
  const inBlock = (output: number): number => {
    const x = registers[output];
    if (!isScalar[output]) return x;
    spread.push({ primitive: COPY, out: firstBlock + blockCount, x, y: x, z: x, operands: [x] });
    return firstBlock + blockCount++;
  };
  const results = outputs.map(inBlock);
  const scalars = new Float64Array(4 * constants.length).map((_, i) => constants[i >> 2]);
  return { scalars, blockCount, setup, steps, outputs: results, spread, ones };
}
