import { csvKernel } from "../../numeric/kernels.generated";
import { instantiate } from "../../numeric/webassembly";
import { writeBytes } from "../decode";

/** The exports of `numeric/assembly/csv.ts`, where each is described. */
interface Kernel {
  findCells(text: number, end: number, sep: number, quote: number, width: number, out: number): number;
  gatherColumns(found: number, rows: number, width: number, quote: number, out: number, columnEnds: number): void;
  readNumerals(cells: number, rows: number, values: number, patterns: number, ends: number): void;
  groupCells(
    cells: number,
    rows: number,
    values: number,
    patterns: number,
    ends: number,
    byText: boolean,
    table: number,
    groups: number,
    places: number,
  ): number;
  readonly lineCount: WebAssembly.Global;
  readonly memory: WebAssembly.Memory;
}

/** The kernel, with some bytes copied to `INPUT`, and room from `free` on. */
interface Loaded {
  readonly kernel: Kernel;
  readonly buffer: ArrayBuffer;
  readonly free: number;
}

/** The kernel's constants lie below this. */
export const INPUT = 4096;
const PAGE = 65_536;
/** WebAssembly memory never shrinks, so a kernel whose memory grew past this is left to the garbage collector. */
const KEPT_BYTES = 16_777_216;

let kept: Kernel | undefined;

/** The kernel reads and writes whole vectors, so 64 spare bytes follow the input and the room. */
export const roomAfter = (inputLength: number): number => (INPUT + inputLength + 128) & ~63;

export function load(parts: readonly Uint8Array[], room: number): Loaded {
  const kernel = kept ?? instantiate<Kernel>(csvKernel);
  const free = roomAfter(parts.reduce((sum, { length }) => sum + length, 0));
  const shortfall = free + room + 64 - kernel.memory.buffer.byteLength;
  if (shortfall > 0) kernel.memory.grow(Math.ceil(shortfall / PAGE));
  kept = free + room > KEPT_BYTES ? undefined : kernel;
  const { buffer } = kernel.memory;
  writeBytes(parts, new Uint8Array(buffer, INPUT));
  return { kernel, buffer, free };
}
