import type { Model } from "./model";

/** One of the columns that a family reads, such as `y` or `weight`. */
export function inputOf(model: Model, name: string): Float64Array | undefined {
  const { frame, chunk } = model.training(name);
  const input = frame.inputs.find((candidate) => candidate.name === name);
  return input && chunk.numbers[input.slot];
}
