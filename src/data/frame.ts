import type { Column } from "./column";

/** Named columns of one length. A column is converted when it is first used, so an unused one costs and stops nothing. */
export class DataFrame {
  readonly kind = "frame";
  readonly #columns: (Column | (() => Column))[];

  constructor(
    readonly names: readonly string[],
    columns: readonly (Column | (() => Column))[],
    readonly rowCount: number,
    readonly origin: FrameOrigin = {},
  ) {
    this.#columns = [...columns];
  }

  columnAt(index: number): Column {
    const column = this.#columns[index];
    return typeof column === "function" ? (this.#columns[index] = column()) : column;
  }
}

export interface FrameOrigin {
  readonly rowNames?: readonly string[];
  /** It was read from a file, so a column may be found in another letter case. */
  readonly fromFile?: boolean;
}
