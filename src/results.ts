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
