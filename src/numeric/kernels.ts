/** A byte offset in a workspace. */
export type Address = number;

/** Applies one function to `rows` rows of its operands. */
export type RowKernel = (out: Address, x: Address, y: Address, z: Address, rows: number) => void;

export const ROW_KERNELS = [
  ...(["copy", "add", "subtract", "multiply", "divide", "negate", "absolute", "floor", "squareRoot"] as const),
  ...(["least", "greatest", "exp", "expm1", "log", "log1p", "weigh", "xlogy"] as const),
  ...(["less", "atMost", "equal", "both", "choose"] as const),
  ...(["addProduct", "addWeighed", "productLess", "lessProduct", "productOfThree"] as const),
];

export type RowKernelName = (typeof ROW_KERNELS)[number];

/** A row kernel's place in the table that `runSteps` calls through. Place 0 is the compiler's. */
export const placeOf = (kernel: RowKernelName): number => 1 + ROW_KERNELS.indexOf(kernel);

type BlockKernelName =
  | ("runSteps" | "addCombination" | "addProducts" | "addGram" | "packSingles" | "addSingleGram")
  | ("addLookup" | "addPairLookup" | "addByCodes" | "addColumnsByCode" | "packRows" | "addRowsByCode")
  | ("subtractRowProducts" | "addMultiple" | "moments" | "packShorts" | "shortProducts")
  | ("interleave" | "deinterleave" | "demean" | "addDiagonal");

/** The exports of `assembly/`, where each is described. */
export type Kernels = Record<RowKernelName, RowKernel> &
  Record<BlockKernelName, (...operands: number[]) => void> & {
    sum(x: Address, rows: number): number;
    dot(x: Address, y: Address, rows: number): number;
    memory: { readonly buffer: ArrayBufferLike; grow(pages: number): unknown };
  };

/** The bytes by which memory grows. */
export const PAGE = 65_536;
/** Rows to a block: enough to hide the cost of a call, and few enough to stay in cache. */
export const BLOCK_ROWS = 1024;
/** Bytes between dense columns, as compiled into the kernels. */
export const STRIDE = 8 * (BLOCK_ROWS + 8);
