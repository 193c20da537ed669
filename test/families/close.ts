import { expect } from "vitest";

/** Each number is within a share `tolerance` of the expected one. */
export function expectClose(found: readonly number[], expected: readonly number[], tolerance = 1e-5): void {
  expect(found).toHaveLength(expected.length);
  expected.forEach((value, i) =>
    expect(Math.abs(found[i] / value - 1), `${found[i]} is not ${value}`).toBeLessThan(tolerance),
  );
}
