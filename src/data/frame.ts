import type { Context } from "../context";
import { TildefitError, type Warning } from "../errors";
import { memoized } from "../memo";
import { didYouMean } from "../suggest";
import { isPauseDue, pause, runSync, type Task } from "../task";
import { cellAt, takeFromColumn, type Cell, type Column } from "./column";
import { cellText } from "./number-text";

/** A column that is made when it is first used. One that takes long to make may be a task. */
export type LazyColumn = () => Column | Task<Column>;

const shared = new WeakSet<LazyColumn>();

function made(lazy: LazyColumn): Column {
  const column = lazy();
  return "kind" in column ? column : runSync(column);
}

/** Named columns of one length. A column is converted when it is first used, so an unused one costs and stops nothing. */
export class DataFrame {
  readonly kind = "frame";
  readonly #columns: (Column | LazyColumn)[];

  constructor(
    names: readonly string[],
    columns: readonly (Column | (() => Column))[],
    rowCount: number,
    origin?: FrameOrigin,
  );
  /** @internal */
  constructor(
    names: readonly string[],
    columns: readonly (Column | LazyColumn)[],
    rowCount: number,
    origin?: FrameOrigin,
  );
  constructor(
    readonly names: readonly string[],
    columns: readonly (Column | LazyColumn)[],
    readonly rowCount: number,
    readonly origin: FrameOrigin = {},
  ) {
    this.#columns = [...columns];
  }

  /** The column at a position from 0, in the form that tildefit computes with. */
  columnAt(index: number): Column {
    const column = this.#columns[index];
    return typeof column === "function" ? (this.#columns[index] = made(column)) : column;
  }

  /** @internal The column of exactly this name, which must be there. */
  columnNamed(name: string): Column {
    return this.columnAt(findName(this.names, name));
  }

  /** @internal `columnAt`, as a task that can pause. */
  *convert(index: number): Task<Column> {
    const lazy = this.#columns[index];
    if (typeof lazy !== "function") return lazy;
    if (isPauseDue()) yield pause();
    const column = lazy();
    return (this.#columns[index] = "kind" in column ? column : yield* column);
  }

  /** @internal A column for another frame to share. It is converted at most once, and does not keep this frame alive. */
  sharedColumn(index: number): () => Column {
    const column = this.#columns[index];
    if (typeof column !== "function") return () => column;
    if (shared.has(column)) return column as () => Column;
    let known: Column | undefined;
    const once = (): Column => (known ??= made(column));
    shared.add(once);
    return (this.#columns[index] = once);
  }

  /** A copy of one column: a `Float64Array` of numbers with `NaN` for missing, and otherwise an array with `null`. */
  get(name: string): Float64Array | Cell[] {
    const index = findName(this.names, name);
    if (index < 0) throw unknownColumn(name, this.names);
    const column = this.columnAt(index);
    if (column.kind === "matrix") throw new TildefitError("bad-data", `"${name}" is a matrix. Read it with toRows().`);
    if (column.kind === "number" && column.type !== "date") return column.values.slice();
    return Array.from({ length: this.rowCount }, (_, row) => cellAt(column, row));
  }

  /** The rows as objects, with `null` for missing. */
  toRows(): Record<string, Cell>[] {
    const columns = plainColumns(this);
    return Array.from({ length: this.rowCount }, (_, row) =>
      Object.fromEntries(columns.map(({ name, column }) => [name, cellAt(column, row)])),
    );
  }

  /** A table of rows. Dates become ISO text. */
  toJSON(): { rows?: readonly string[]; columns: string[]; values: Exclude<Cell, Date>[][] } {
    const columns = plainColumns(this);
    const values = Array.from({ length: this.rowCount }, (_, row) =>
      columns.map(({ column }) => {
        const cell = cellAt(column, row);
        return cell instanceof Date ? cellText(cell) : cell;
      }),
    );
    const { rowNames } = this.origin;
    return { ...(rowNames && { rows: rowNames }), columns: columns.map(({ name }) => name), values };
  }
}

export interface FrameOrigin {
  readonly rowNames?: readonly string[];
  /** It was read from a file, so a column may be found in another letter case. */
  readonly fromFile?: boolean;
  /** The columns that hold pandas' index. A formula may name them, and its dot leaves them out. */
  readonly indexNames?: readonly string[];
  /** Its rows are made up, to check a call without data. Nothing is fitted to them. */
  readonly isStandIn?: boolean;
  /** What was said when the file was read. Every model of these rows keeps it. */
  readonly warnings?: readonly Warning[];
}

/** What a frame made from others inherits from their files. */
export function fileOriginOf(...frames: readonly DataFrame[]): FrameOrigin {
  const warnings = [...new Set(frames.flatMap(({ origin }) => origin.warnings ?? []))];
  const indexNames = [...new Set(frames.flatMap(({ origin }) => origin.indexNames ?? []))];
  return { fromFile: frames.some(({ origin }) => origin.fromFile), indexNames, warnings };
}

interface PlainColumn {
  readonly name: string;
  readonly column: Exclude<Column, { kind: "matrix" }>;
}

/** The columns of a frame, with each matrix split up as R prints it. */
export function plainColumns(frame: DataFrame): PlainColumn[] {
  return frame.names.flatMap((name, index): PlainColumn[] => {
    const column = frame.columnAt(index);
    if (column.kind !== "matrix") return [{ name, column }];
    return column.columns.map((values, j) => ({
      name: `${name}.${column.columnNames?.[j] ?? j + 1}`,
      column: { kind: "number", values },
    }));
  });
}

/** The column that a name means, if there is one. */
export function findColumn(frame: DataFrame, name: string, context: Context): Column | undefined {
  const index = findName(frame.names, name, frame.origin.fromFile ? context : undefined);
  return index < 0 ? undefined : frame.columnAt(index);
}

/** Among more names than this, one is looked up and not searched for. */
const MANY_NAMES = 64;

/** The position of each name that occurs once. */
const positionsOf = memoized((names: readonly string[]) => {
  const positions = new Map<string, number | undefined>();
  names.forEach((name, index) => positions.set(name, positions.has(name) ? undefined : index));
  return positions;
});

/**
 * The position of a column's name, or -1. Give `fileContext` for the names of a file, which are also found, with a
 * warning, in another letter case or by the dotted name that R's `read.csv` would give them.
 */
export function findName(names: readonly string[], name: string, fileContext?: Pick<Context, "warn">): number {
  const only = names.length > MANY_NAMES ? positionsOf(names).get(name) : undefined;
  if (only !== undefined) return only;
  const exact = names.indexOf(name);
  if (exact >= 0) {
    const again = names.indexOf(name, exact + 1);
    if (again < 0) return exact;
    const message = `Columns ${exact + 1} and ${again + 1} of the header line are both named "${name}". Rename one.`;
    throw new TildefitError("bad-data", message);
  }
  const matching = (fold: (text: string) => string): string[] => {
    const wanted = fold(name);
    return names.filter((other) => fold(other) === wanted);
  };
  const [composed] = matching((text) => text.normalize());
  if (composed !== undefined) return findName(names, composed);
  if (!fileContext) return -1;
  const near = matching((text) =>
    text
      .normalize()
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}_]/gu, "."),
  );
  if (near.length !== 1) return -1;
  fileContext.warn("column-name", `The file has no column "${name}", so its column "${near[0]}" is used.`);
  return names.indexOf(near[0]);
}

const NAMES_LISTED = 12;

/** The error for a name that is not among the data's columns. */
export function unknownColumn(name: string, names: readonly string[]): TildefitError {
  const listed = names.slice(0, NAMES_LISTED).join(", ") + (names.length > NAMES_LISTED ? ", …" : "");
  const hint = didYouMean(name, names) || (names.length ? ` Its columns are: ${listed}.` : "");
  return new TildefitError("unknown-column", `The data has no column "${name}".${hint}`, { columnName: name });
}

/** The given rows of a column or frame, counted from 0. A row that it does not have is missing. */
export function takeRows<T extends Column | DataFrame>(source: T, rows: ArrayLike<number>): T;
export function takeRows(source: Column | DataFrame, rows: ArrayLike<number>): Column | DataFrame {
  if (source.kind !== "frame") return takeFromColumn(source, rows);
  const { rowNames } = source.origin;
  return new DataFrame(
    source.names,
    source.names.map((_, index) => () => takeFromColumn(source.columnAt(index), rows)),
    rows.length,
    { ...source.origin, rowNames: rowNames && Array.from(rows, (row) => rowNames[row] ?? "NA") },
  );
}
