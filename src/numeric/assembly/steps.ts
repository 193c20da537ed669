/** Runs the row kernels listed from `step` up to `end`. A step is five words: a place in the table, out, x, y and z. */
export function runSteps(step: usize, end: usize, rows: usize): void {
  for (; step < end; step += 20) {
    call_indirect<void>(
      load<u32>(step),
      load<u32>(step, 4),
      load<u32>(step, 8),
      load<u32>(step, 12),
      load<u32>(step, 16),
      rows,
    );
  }
}
