import { TildefitError } from "../errors";
import { BLOCK_ROWS, padded, Workspace, type Address, type RowKernel } from "../numeric/workspace";
import { call, name, type Expr } from "../parser/expr";
import type { Primitive } from "./primitives";
import { compile, type Program } from "./program";

interface Step {
  readonly kernel: RowKernel;
  readonly out: Address;
  readonly x: Address;
  readonly y: Address;
  readonly z: Address;
}

const isScalar = (address: Address): boolean => (address & 1) === 1;

/** A program laid out in a workspace. What is the same in every row is computed here, once. */
export class Machine {
  /** Where each of the program's outputs is after `run`. */
  readonly outputs: Address[];
  private readonly steps: Step[] = [];

  /** `input` gives a block for a variable that varies by row, and a `Workspace.scalar` for one that does not. */
  constructor({ nodes, outputs }: Program, space: Workspace, blockRows: number, input: (variable: string) => Address) {
    const lastUse = new Array<number>(nodes.length);
    for (let i = 0; i < nodes.length; i++) for (const operand of nodes[i].operands) lastUse[operand] = i;
    for (const output of outputs) lastUse[output] = Infinity;

    const addresses: Address[] = [];
    const spare: Address[] = [];
    for (let i = 0; i < nodes.length; i++) {
      const { expr, primitive, operands } = nodes[i];
      if (!primitive) {
        addresses.push(
          expr.kind === "number" ? space.scalar(expr.value) : input(expr.kind === "name" ? expr.name : ""),
        );
        continue;
      }
      const x = addresses[operands[0]];
      const y = operands.length > 1 ? addresses[operands[1]] : x;
      const z = operands.length > 2 ? addresses[operands[2]] : x;
      const constant = isScalar(x & y & z);
      const kernel = primitive.kernel
        ? space.kernels[primitive.kernel]
        : scalarKernel(primitive, space, constant ? 1 : blockRows);
      if (constant) {
        addresses.push(space.scalar(0));
        kernel(addresses[i] - 1, x, y, z, 4);
        continue;
      }
      for (const operand of operands) {
        if (lastUse[operand] !== i || !nodes[operand].primitive || isScalar(addresses[operand])) continue;
        spare.push(addresses[operand]);
        lastUse[operand] = -1;
      }
      addresses.push(spare.pop() ?? space.allocate(blockRows));
      this.steps.push({ kernel, out: addresses[i], x, y, z });
    }

    this.outputs = outputs.map((output) => {
      const x = addresses[output];
      if (!isScalar(x)) return x;
      const out = space.allocate(blockRows);
      this.steps.push({ kernel: space.kernels.copy, out, x, y: x, z: x });
      return out;
    });
  }

  run(rows: number): void {
    const count = padded(rows);
    for (const { kernel, out, x, y, z } of this.steps) kernel(out, x, y, z, count);
  }
}

/** A loop in JavaScript, for a primitive that has no SIMD kernel. */
function scalarKernel({ scalar, costly, arity }: Primitive, space: Workspace, blockRows: number): RowKernel {
  const apply = scalar as NonNullable<Primitive["scalar"]>;
  if (costly && arity === 1 && blockRows >= REMEMBERED) return rememberingKernel(apply, space);
  return (out, x, y, z, rows) => {
    const { numbers } = space;
    const [stepX, stepY, stepZ] = [~x & 1, ~y & 1, ~z & 1];
    for (let i = 0, a = x >>> 3, b = y >>> 3, c = z >>> 3; i < rows; i++, a += stepX, b += stepY, c += stepZ) {
      numbers[(out >>> 3) + i] = apply(numbers[a], numbers[b], numbers[c]);
    }
  };
}

const REMEMBERED = 512;

/** Keeps the last value for each whole part of the argument, so that `lgamma(y + theta)` of counts is a look-up. */
function rememberingKernel(apply: NonNullable<Primitive["scalar"]>, space: Workspace): RowKernel {
  const table = space.allocate(2 * REMEMBERED);
  space.fill(table, 2 * REMEMBERED, NaN);
  return (out, x, _y, _z, rows) => {
    const { numbers } = space;
    for (let i = 0; i < rows; i++) {
      const argument = numbers[(x >>> 3) + i];
      const entry = (table >>> 3) + 2 * (argument & (REMEMBERED - 1));
      if (numbers[entry] !== argument) {
        numbers[entry] = argument;
        numbers[entry + 1] = apply(argument, 0, 0);
      }
      numbers[(out >>> 3) + i] = numbers[entry + 1];
    }
  };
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
    const machine = new Machine(compile(exprs), space, blockRows, (variable) => {
      const column = inputs.get(variable);
      if (column === undefined) throw new TildefitError("unknown-name", `There is no variable "${variable}".`);
      if (typeof column === "number") return space.scalar(column);
      const address = space.allocate(blockRows);
      loads.push({ address, column });
      return address;
    });
    const results = exprs.map(() => new Float64Array(length));
    for (let first = 0; first < length; first += blockRows) {
      const rows = Math.min(blockRows, length - first);
      for (const { address, column } of loads) space.load(address, column, first, rows);
      machine.run(rows);
      results.forEach((result, j) => result.set(space.view(machine.outputs[j], rows), first));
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
