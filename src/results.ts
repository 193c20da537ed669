/** Numbers with names. Names can repeat, so never key by name alone. */
export interface NamedNumbers {
  readonly names: readonly string[];
  readonly values: readonly number[];
}

/** A matrix as an array of rows, which ml-matrix's `new Matrix(values)` takes. */
export interface LabelledMatrix {
  readonly rows?: readonly string[];
  readonly columns: readonly string[];
  readonly values: number[][];
}

/** A deep copy of arrays and plain objects. Jest's jsdom has no `structuredClone`. */
export function copyOfData<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyOfData) as T;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyOfData(item)])) as T;
}
