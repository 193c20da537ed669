import { ROW_KERNELS, type Kernels } from "./kernels";
import encoded from "./kernels.generated";
import { instantiate } from "./webassembly";

/** The kernels of `assembly/`, with a memory of their own. */
export function createKernels(): Kernels {
  const kernels = instantiate<Kernels & { table: WebAssembly.Table }>(encoded);
  for (const kernel of ROW_KERNELS) kernels.table.set(kernels.table.grow(1), kernels[kernel]);
  return kernels;
}
