import { columnOfCells } from "./cells";
import { MILLISECONDS_PER_DAY, type Column } from "./column";
import { DataFrame } from "./frame";

/** What tildefit needs of an Arrow table. Those of apache-arrow and flechette have it. */
export interface ArrowTable {
  readonly numRows: number;
  readonly schema: { readonly fields: readonly { readonly name: string; readonly type: unknown }[] };
  getChildAt(index: number): unknown;
}

interface ArrowType {
  readonly typeId: number;
  readonly precision?: number;
  readonly scale?: number;
  readonly isOrdered?: boolean;
  readonly ordered?: boolean;
}

interface ArrowVector extends Iterable<unknown> {
  readonly nullCount: number;
  readonly data: readonly { readonly dictionary?: Iterable<unknown> }[];
  toArray(): ArrayLike<unknown>;
}

/** Type codes from the Arrow format's Schema.fbs. */
const TypeId = { integer: 2, float: 3, decimal: 7, date: 8, timestamp: 10 };
const HALF_PRECISION = 0;

export function isArrowTable(data: unknown): data is ArrowTable {
  const table = data as Partial<ArrowTable> | null | undefined;
  return typeof table?.getChildAt === "function" && Array.isArray(table.schema?.fields);
}

export function arrowFrame(table: ArrowTable): DataFrame {
  const { fields } = table.schema;
  const columns = fields.map(({ name, type }, index) => () => {
    return arrowColumn(table.getChildAt(index) as ArrowVector, type as ArrowType, name);
  });
  const names = fields.map(({ name }) => name);
  return new DataFrame(names, columns, table.numRows);
}

function arrowColumn(vector: ArrowVector, type: ArrowType, name: string): Column {
  const { typeId } = type;
  // The raw array has arbitrary values under nulls, and the bits of half-precision numbers.
  const plain = typeId === TypeId.integer || (typeId === TypeId.float && type.precision !== HALF_PRECISION);
  if (plain && vector.nullCount === 0) {
    const values = vector.toArray();
    return values instanceof Float64Array ? { kind: "number", values, borrowed: true } : columnOfCells(values, name);
  }
  const cells = Array.from(vector);
  if (typeId === TypeId.date || typeId === TypeId.timestamp) {
    const values = Float64Array.from(cells, (cell) => (cell === null ? NaN : Number(cell) / MILLISECONDS_PER_DAY));
    return { kind: "number", values, type: "date" };
  }
  if (typeId === TypeId.decimal) {
    // A decimal that is not yet a number is an unscaled integer, whose text is its digits.
    const toNumber = (cell: unknown): number => (typeof cell === "number" ? cell : Number(`${cell}e${-type.scale!}`));
    return { kind: "number", values: Float64Array.from(cells, toNumber) };
  }
  // An unordered dictionary is only compression, and its order is an accident of the rows.
  if (!(type.isOrdered ?? type.ordered)) return columnOfCells(cells, name);
  const entries = new Set(vector.data.flatMap(({ dictionary }) => [...(dictionary ?? [])]));
  entries.delete(null);
  const positions = new Map([...entries].map((entry, position) => [entry, position]));
  const codes = Int32Array.from(cells, (cell) => positions.get(cell) ?? -1);
  return { kind: "factor", codes, levels: [...entries].map(String), ordered: true };
}
