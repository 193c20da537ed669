import { TildefitError } from "../errors";
import { PAGE, type Address, type Kernels } from "./kernels";
import { createKernels } from "./simd-kernels";

export { BLOCK_ROWS, placeOf, STRIDE, type Address, type RowKernelName } from "./kernels";

/** The tables of `exp` and `log`, as `assembly/lanes.ts` reads them. */
const [POWERS, LOGARITHMS] = [1024, 3072];
/** A `scalar` that is always 1. */
export const ONE: Address = 7168 + 1;
const FIRST_FREE = 8192;
/** WebAssembly memory never shrinks, so a workspace that grew past this is left to the garbage collector. */
const KEPT_BYTES = 16 * 2 ** 20;
const [MOST_CACHED, CACHE_BYTES] = [16, 2 ** 21];

/** Row kernels work four rows at a time. */
export const padded = (rows: number): number => (rows + 3) & ~3;

let idle: Workspace | undefined;

/** The SIMD kernels and their scratch memory. `allocate` may replace the views, so read them after it. */
export class Workspace {
  readonly kernels: Kernels;
  numbers: Float64Array;
  integers: Int32Array;
  /** The pipelines that `cache` has made. They keep their memory between calls of `lend`. */
  cached: object[] = [];
  private free = FIRST_FREE;
  private cacheEnd = FIRST_FREE;

  constructor() {
    this.kernels = createKernels();
    this.numbers = new Float64Array(this.kernels.memory.buffer);
    this.integers = new Int32Array(this.kernels.memory.buffer);
    this.setScalar(ONE, 1);
    for (let j = 0; j < 256; j++) this.numbers[POWERS / 8 + j] = 2 ** (j / 256);
    for (let j = 0; j < 512; j++) this.numbers[LOGARITHMS / 8 + j] = Math.log(j / 256);
  }

  /** Room for `count` numbers, not cleared. */
  allocate(count: number): Address {
    const address = this.free;
    this.free += 8 * padded(count);
    const shortfall = this.free - 8 * this.numbers.length;
    if (shortfall > 0) {
      try {
        this.kernels.memory.grow(Math.ceil(shortfall / PAGE) + 16);
      } catch (cause) {
        const message = `There is no memory for ${Math.ceil(this.free / 1e6)} MB of scratch space. Use fewer columns.`;
        throw new TildefitError("limit", message, { cause });
      }
      this.numbers = new Float64Array(this.kernels.memory.buffer);
      this.integers = new Int32Array(this.kernels.memory.buffer);
    }
    return address;
  }

  /** Copies `values` in. */
  store(values: ArrayLike<number>): Address {
    const address = this.allocate(values.length);
    this.numbers.set(values, address / 8);
    return address;
  }

  /** An operand of row kernels that has `value` in every row. */
  scalar(value: number): Address {
    const address = this.allocate(4) + 1;
    this.setScalar(address, value);
    return address;
  }

  setScalar(address: Address, value: number): void {
    const { numbers } = this;
    for (let i = address >>> 3, end = i + 4; i < end; i++) numbers[i] = value;
  }

  /** Makes an object whose allocations last. Call it before any other, since it may evict the earlier objects. */
  cache<T extends object>(make: () => T): T {
    if (this.cached.length === MOST_CACHED || this.cacheEnd > CACHE_BYTES) {
      this.cached = [];
      this.free = this.cacheEnd = FIRST_FREE;
    }
    const made = make();
    this.cached.push(made);
    this.cacheEnd = this.free;
    return made;
  }

  fill(address: Address, count: number, value: number): void {
    this.numbers.fill(value, address / 8, address / 8 + count);
  }

  /** Copies rows of a column in, and zeroes the padding after them. */
  load(address: Address, column: Float64Array, first: number, rows: number): void {
    this.numbers.set(rows === column.length ? column : column.subarray(first, first + rows), address / 8);
    this.clearPadding(address, rows);
  }

  clearPadding(address: Address, rows: number): void {
    for (let i = rows; i & 3; i++) this.numbers[address / 8 + i] = 0;
  }

  /** Valid until the next `allocate`. */
  view(address: Address, count: number): Float64Array {
    return this.numbers.subarray(address / 8, address / 8 + count);
  }

  /** A workspace that is the caller's alone until it is released. It may have been used before. */
  static take(): Workspace {
    const space = idle ?? new Workspace();
    idle = undefined;
    return space;
  }

  static release(space: Workspace): void {
    space.free = space.cacheEnd;
    if (space.numbers.byteLength <= KEPT_BYTES) idle = space;
  }

  /** Lends a workspace. A user's callback may start another fit meanwhile, which then gets its own. */
  static lend<T>(work: (space: Workspace) => T): T {
    const space = Workspace.take();
    try {
      return work(space);
    } finally {
      Workspace.release(space);
    }
  }
}
