import type { Context, UserFunction } from "../context";
import { lengthOf, type Column } from "../data/column";
import { unknownColumn } from "../data/frame";
import { TildefitError } from "../errors";
import { builtinConstant } from "../expr/evaluate";
import { flatten, isCategorical, isDate, sizeOf } from "../expr/functions/coerce";
import type { Vector } from "../expr/functions/vector-function";
import { deparse } from "../parser/deparse";
import { name, type Expr, type NameExpr } from "../parser/expr";
import { emptied, literalOf, matrixRows, storedTimes, type Frozen, type PerRow, type PerRowMatrix } from "./frozen";
import type { ModelFrame, RawColumn } from "./model-frame";
import { matrixColumn } from "./row-values";
import type { RowReader, Scope } from "./source";

/** Where the names in a formula are looked up. */
export interface NameLookup {
  readonly reader: RowReader;
  /** The data's column for each name that means one. */
  readonly resolved: ReadonlyMap<string, string>;
  /** All the data's columns, for suggestions. */
  readonly names: readonly string[];
  readonly scope?: Scope;
}

function typeOf(column: Column): RawColumn["type"] {
  if (column.kind === "factor") return "text";
  return isDate(column) ? "date" : column.kind;
}

/** What the names in a formula mean, and what its frozen expressions have used so far. */
export class Freezer {
  /** The raw columns that the frozen expressions name. */
  readonly columns: RawColumn[] = [];
  /** The user's functions that they call. */
  functions?: Map<string, UserFunction>;
  boundaries?: ModelFrame["boundaries"];
  readonly #meanings = new Map<string, Frozen>();
  #outside?: Map<Column, PerRow | PerRowMatrix>;

  constructor(
    readonly lookup: NameLookup,
    readonly context: Context,
  ) {}

  /** From now on, `declared` means this value. */
  declare(declared: string, value: Frozen): void {
    this.#meanings.set(declared, value.kind === "constant" ? { ...value, origin: name(declared) } : value);
  }

  /** Whether a name means a column of the data, or something declared. */
  isOwn(text: string): boolean {
    return this.lookup.resolved.has(text) || this.#meanings.has(text);
  }

  meaningOf(expr: NameExpr): Frozen {
    let meaning = this.#meanings.get(expr.name);
    if (meaning) return meaning;
    const { reader, resolved, names, scope } = this.lookup;
    const columnName = resolved.get(expr.name);
    if (columnName === undefined) {
      const value = scope?.lookup(expr) ?? builtinConstant(expr.name);
      if (!value) throw unknownColumn(expr.name, [...new Set([...names, ...this.#meanings.keys()])]).placedAt(expr.at);
      meaning = { kind: "constant", value, origin: expr };
    } else {
      meaning = this.#raw(columnName, reader.sample.column(name(columnName)), false);
    }
    this.#meanings.set(expr.name, meaning);
    return meaning;
  }

  #raw(columnName: string, column: Column, outside: boolean): PerRow | PerRowMatrix {
    const [expr, type] = [name(columnName), typeOf(column)];
    this.columns.push(outside ? { name: columnName, type, outside } : { name: columnName, type });
    if (column.kind !== "matrix") return { kind: "rows", expr, like: emptied(column) };
    const [columns, names] = [column.columns.map((_, index) => matrixColumn(expr, index)), column.columnNames];
    const survival = storedTimes(column.censoring, columns);
    return survival ? { kind: "matrix", columns, names, survival } : matrixRows({ columns, names });
  }

  /** Whether this has a value for each row: a constant does if it is as long as the data. */
  isPerRow(frozen: Frozen): boolean {
    if (frozen.kind !== "constant") return true;
    const { complete, sample } = this.lookup.reader;
    return complete && frozen.value !== null && sizeOf(frozen.value) > 1 && lengthOf(frozen.value) === sample.length;
  }

  /** A value for each row. A single value stands for all, and a vector becomes a column that new data will not have. */
  toRows(frozen: Frozen): PerRow | PerRowMatrix {
    if (frozen.kind !== "constant") return frozen;
    const { value, origin } = frozen;
    if (value && sizeOf(value) === 1) {
      const like = isCategorical(value) ? { kind: "text" as const, values: [] } : emptied(flatten(value));
      return { kind: "rows", expr: literalOf(value), like };
    }
    const { complete, sample } = this.lookup.reader;
    let label = origin.kind === "name" ? origin.name : deparse(origin);
    if (!value || !this.isPerRow(frozen)) {
      const mismatch = complete
        ? `the data has ${sample.length} rows`
        : "these rows are not in memory. Make it a column of the data";
      throw new TildefitError("bad-data", `${label} has ${value ? lengthOf(value) : 0} values, but ${mismatch}.`, {
        at: origin.at,
      });
    }
    const outside = (this.#outside ??= new Map());
    if (!outside.has(value)) {
      const taken = [...this.lookup.names, ...this.columns.map((column) => column.name)];
      while (taken.includes(label)) label = `(${label})`;
      sample.attach(label, value);
      outside.set(value, this.#raw(label, value, true));
    }
    return outside.get(value);
  }

  /** Refuses what needs all values at once, unless the rows are in memory. */
  needMemory(user: Expr, wayOut = "Give its value, or make it a column of the data."): void {
    if (this.lookup.reader.complete) return;
    const message = `${deparse(user)} needs all rows at once, and these are not in memory. ${wayOut}`;
    throw new TildefitError("unsupported", message, { at: user.at });
  }

  /** All values at once, for the call `user`. */
  whole(frozen: Frozen, user: Expr): Vector {
    if (frozen.kind === "constant") return frozen.value;
    this.needMemory(user);
    const { sample } = this.lookup.reader;
    if (frozen.kind === "rows") return sample.column(frozen.expr);
    return {
      kind: "matrix",
      rowCount: sample.length,
      columns: sample.numbers(frozen.columns),
      columnNames: frozen.names,
    };
  }
}
