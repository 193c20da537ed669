// The kernels that compute a value for each row, in JavaScript. `tildefit/predict` is built with this file in the place of
// `simd-kernels.ts`, so all above the kernels is the same code. It takes no totals, and so cannot fit.
import { PAGE, ROW_KERNELS, STRIDE, type Address, type Kernels, type RowKernel, type RowKernelName } from "./kernels";

export type ScoringKernels = Pick<
  Kernels,
  RowKernelName | "runSteps" | "addCombination" | "addLookup" | "addPairLookup" | "memory"
>;

/** R's logical: 1, 0, or missing where an operand is. */
const truth = (holds: boolean, x: number, y: number): number => (Number.isNaN(x) || Number.isNaN(y) ? NaN : +holds);
const weigh = (x: number, y: number): number => (x === 0 ? 0 : x * y);

const operations: Record<RowKernelName, (x: number, y: number, z: number) => number> = {
  copy: (x) => x,
  add: (x, y) => x + y,
  subtract: (x, y) => x - y,
  multiply: (x, y) => x * y,
  divide: (x, y) => x / y,
  negate: (x) => -x,
  absolute: Math.abs,
  floor: Math.floor,
  squareRoot: Math.sqrt,
  least: (x, y) => Math.min(x, y),
  greatest: (x, y) => Math.max(x, y),
  exp: Math.exp,
  expm1: Math.expm1,
  log: Math.log,
  log1p: Math.log1p,
  weigh,
  xlogy: (x, y) => weigh(x, Math.log(y)),
  less: (x, y) => truth(x < y, x, y),
  atMost: (x, y) => truth(x <= y, x, y),
  equal: (x, y) => truth(x === y, x, y),
  both: (x, y) => (x === 0 || y === 0 ? 0 : truth(true, x, y)),
  choose: (x, y, z) => (x === 0 ? z : Number.isNaN(x) ? NaN : y),
  addProduct: (x, y, z) => x * y + z,
  addWeighed: (x, y, z) => weigh(x, y) + z,
  productLess: (x, y, z) => x * y - z,
  lessProduct: (x, y, z) => z - x * y,
  productOfThree: (x, y, z) => x * y * z,
};

export function createKernels(): ScoringKernels {
  let numbers = new Float64Array(PAGE / 8);
  let integers = new Int32Array(numbers.buffer);
  const at = (address: Address, row: number): number => numbers[(address >>> 3) + row];
  const code = (codes: Address, row: number): number => integers[(codes >>> 2) + row];

  // An operand with an odd address is one number, repeated.
  const rowKernels = ROW_KERNELS.map((kernel): RowKernel => (out, x, y, z, rows) => {
    const apply = operations[kernel];
    for (let i = 0; i < rows; i++)
      numbers[(out >>> 3) + i] = apply(at(x, x & 1 ? 0 : i), at(y, y & 1 ? 0 : i), at(z, z & 1 ? 0 : i));
  });
  return {
    ...(Object.fromEntries(ROW_KERNELS.map((kernel, i) => [kernel, rowKernels[i]])) as Record<
      RowKernelName,
      RowKernel
    >),
    runSteps(first, end, rows) {
      for (let step = first; step < end; step += 20)
        rowKernels[code(step, 0) - 1](code(step, 1), code(step, 2), code(step, 3), code(step, 4), rows);
    },
    // Four columns at a time, as the SIMD kernel adds them, so that terms that cancel are rounded alike.
    addCombination(out, x, width, beta, rows) {
      const term = (j: number, i: number): number => at(x + j * STRIDE, i) * at(beta, j);
      for (let j = 0, step = 4; j < width; j += step) {
        if (j + 4 > width) step = 1;
        for (let i = 0; i < rows; i++)
          numbers[(out >>> 3) + i] +=
            step === 1 ? term(j, i) : term(j, i) + term(j + 1, i) + (term(j + 2, i) + term(j + 3, i));
      }
    },
    addLookup(out, codes, values, table, rows) {
      for (let i = 0; i < rows; i++) numbers[(out >>> 3) + i] += at(values, i) * at(table, code(codes, i));
    },
    addPairLookup(out, codesA, codesB, values, table, pitch, rows) {
      for (let i = 0; i < rows; i++)
        numbers[(out >>> 3) + i] += at(values, i) * at(table + code(codesA, i) * pitch, code(codesB, i));
    },
    memory: {
      get buffer() {
        return numbers.buffer;
      },
      // It at least doubles, since growing copies.
      grow(pages) {
        const larger = new Int32Array(integers.length + Math.max((pages * PAGE) / 4, integers.length));
        larger.set(integers);
        [integers, numbers] = [larger, new Float64Array(larger.buffer)];
      },
    },
  };
}
