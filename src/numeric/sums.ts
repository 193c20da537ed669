// The sums keep four partial sums, so that the processor can overlap the additions.

/** Σ values. It is finite only if every value is, and is the quickest test of that. */
export function sumOf(values: Float64Array): number {
  let a = 0, b = 0, c = 0, d = 0, i = 0; // prettier-ignore
  for (const end = values.length - 3; i < end; i += 4) {
    a += values[i];
    b += values[i + 1];
    c += values[i + 2];
    d += values[i + 3];
  }
  for (; i < values.length; i++) a += values[i];
  return a + b + c + d;
}

/** Copies `values` from `from` up to `to` into `copy`, and sums them at no further cost. */
export function copyAndSum(values: Float64Array, copy: Float64Array, from: number, to: number): number {
  let sum = 0, i = from; // prettier-ignore
  // The odd rows go first. V8 compiles the long loop while it first runs, and gives up at any code after it that has not.
  for (; (to - i) % 4 > 0; i++) sum += copy[i] = values[i];
  for (; i < to; i += 4) {
    const pair = (copy[i] = values[i]) + (copy[i + 1] = values[i + 1]);
    sum += pair + (copy[i + 2] = values[i + 2]) + (copy[i + 3] = values[i + 3]);
  }
  return sum;
}

/** Σ x[i + k] y[j + k], for k below `count`. */
export function sumOfProducts(x: Float64Array, i: number, y: Float64Array, j: number, count: number): number {
  let a = 0, b = 0, c = 0, d = 0, k = 0; // prettier-ignore
  for (; k + 4 <= count; k += 4) {
    a += x[i + k] * y[j + k];
    b += x[i + k + 1] * y[j + k + 1];
    c += x[i + k + 2] * y[j + k + 2];
    d += x[i + k + 3] * y[j + k + 3];
  }
  for (; k < count; k++) a += x[i + k] * y[j + k];
  return a + b + c + d;
}

/** total += part */
export function addInto(total: Float64Array, part: Float64Array): void {
  for (let i = 0; i < part.length; i++) total[i] += part[i];
}
