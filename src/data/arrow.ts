import { declarationsOf, TypeId, type ArrowSchema, type ArrowType, type Categories } from "./arrow-schema";
import { columnOfCells } from "./cells";
import { takeFromColumn, type Column, type Factor } from "./column";
import { factor } from "./factor";
import { DataFrame } from "./frame";

/** What tildefit needs of an Arrow table. Those of apache-arrow and flechette have it. */
export interface ArrowTable {
  readonly numRows: number;
  readonly schema: ArrowSchema;
  getChildAt(index: number): unknown;
}

interface ArrowVector extends Iterable<unknown> {
  readonly length: number;
  readonly nullCount: number;
  readonly data: readonly ArrowBatch[];
  toArray(): ArrayLike<unknown>;
}

interface ArrowBatch {
  readonly length: number;
  readonly nullCount: number;
  readonly values: ArrayBufferView & ArrayLike<number | bigint>;
  readonly dictionary?: ArrowVector;
  /** With `useDate`, flechette wraps the batch that has the bytes. */
  readonly source?: ArrowBatch;
  /** apache-arrow's name and flechette's. */
  getValid?(row: number): boolean;
  isValid?(row: number): boolean;
}

const HALF_PRECISION = 0;

/** By the code of a date's unit, and of a timestamp's. */
const DATE_UNITS_PER_DAY = [1, 864e5];
const TIME_UNITS_PER_DAY = [864e2, 864e5, 864e8, 864e11];

export function isArrowTable(data: unknown): data is ArrowTable {
  const table = data as Partial<ArrowTable> | null | undefined;
  return typeof table?.getChildAt === "function" && Array.isArray(table.schema?.fields);
}

export function arrowFrame(table: ArrowTable): DataFrame {
  const { fields } = table.schema;
  const { indexNames, categories } = declarationsOf(table.schema);
  const columns = fields.map(({ name, type }, index) => () => {
    return arrowColumn(table.getChildAt(index) as ArrowVector, type as ArrowType, name, categories.get(name));
  });
  const names = fields.map(({ name }) => name);
  return new DataFrame(names, columns, table.numRows, { indexNames });
}

/** What a library makes of a time, a decimal or a long integer depends on its options, so those are read from their bytes. */
function arrowColumn(vector: ArrowVector, type: ArrowType, name: string, categories?: Categories): Column {
  const { typeId, unit = 0, scale = 0, timezone } = type;
  const { data } = vector;
  switch (typeId) {
    case TypeId.dictionary:
      return dictionaryColumn(vector, type.dictionary!, name, categories);
    case TypeId.integer:
      return columnOfCells(cellsOf(data, storedValue), name);
    case TypeId.duration:
      return { kind: "number", values: quotients(data, 1) };
    case TypeId.date:
      return { kind: "number", values: quotients(data, DATE_UNITS_PER_DAY[unit]), type: "date" };
    case TypeId.timestamp: {
      const values = quotients(data, TIME_UNITS_PER_DAY[unit]);
      return { kind: "number", values, type: "date", ...(timezone && { zone: timezone }) };
    }
    case TypeId.decimal: {
      const scaled = (digits: bigint): bigint | number => (scale === 0 ? digits : Number(`${digits}e${-scale}`));
      const cells = cellsOf(data, (batch, row) => scaled(decimalDigits(batch, row, type.bitWidth!)));
      return columnOfCells(cells, name);
    }
  }
  // The raw array has arbitrary values under nulls, and the bits of half-precision numbers.
  const isPlain = typeId === TypeId.float && type.precision !== HALF_PRECISION && vector.nullCount === 0;
  const cells = isPlain ? vector.toArray() : Array.from(vector);
  return cells instanceof Float64Array ? { kind: "number", values: cells, borrowed: true } : columnOfCells(cells, name);
}

/** What `read` gives for each row of the batches, or `null` for one that is missing. */
function cellsOf<T>(batches: readonly ArrowBatch[], read: (batch: ArrowBatch, row: number) => T): (T | null)[] {
  const cells = new Array<T | null>(batches.reduce((count, { length }) => count + length, 0));
  let at = 0;
  for (const batch of batches.map((batch) => batch.source ?? batch)) {
    const isComplete = batch.nullCount === 0;
    for (let row = 0; row < batch.length; row++) {
      cells[at++] = isComplete || (batch.getValid?.(row) ?? batch.isValid?.(row)) ? read(batch, row) : null;
    }
  }
  return cells;
}

const storedValue = ({ values }: ArrowBatch, row: number): number | bigint => values[row];

function quotients(batches: readonly ArrowBatch[], divisor: number): Float64Array {
  const cells = cellsOf(batches, ({ values }, row) => Number(values[row]) / divisor);
  return new Float64Array(cells.map((cell) => cell ?? NaN));
}

/** A decimal is stored as an integer in two's complement, with its lowest word first. */
function decimalDigits({ values }: ArrowBatch, row: number, bitWidth: number): bigint {
  const words = new Uint32Array(values.buffer, values.byteOffset + (row * bitWidth) / 8, bitWidth / 32);
  return BigInt.asIntN(
    bitWidth,
    words.reduceRight((high, word) => (high << 32n) | BigInt(word), 0n),
  );
}

function dictionaryColumn({ data }: ArrowVector, type: ArrowType, name: string, categories?: Categories): Column {
  // Batches may share a dictionary, or each have their own. Those are read end to end.
  const starts = new Map<ArrowVector, number>();
  let length = 0;
  for (const dictionary of new Set(data.flatMap(({ dictionary }) => dictionary ?? []))) {
    starts.set(dictionary, length);
    length += dictionary.length;
  }
  const cells = (): unknown[] => [...starts.keys()].flatMap((dictionary) => [...dictionary]);
  const joined: ArrowVector = {
    length,
    nullCount: 0,
    data: [...starts.keys()].flatMap((dictionary) => dictionary.data),
    toArray: cells,
    [Symbol.iterator]: () => cells().values(),
  };
  const entries = arrowColumn(joined, type, name);
  const rows = cellsOf(data, ({ dictionary, values }, row) => starts.get(dictionary!)! + Number(values[row]));
  const take = (column: Column): Column =>
    takeFromColumn(
      column,
      rows.map((entry) => entry ?? -1),
    );
  if (categories) return take(inOwnOrder(entries, categories));
  // Otherwise its order is an accident of the rows.
  return take(entries.kind === "number" && entries.type !== "date" ? factor(entries) : entries);
}

function inOwnOrder(entries: Column, { ordered, levels }: Categories): Factor {
  const sorted = factor(entries);
  const met = [...new Set(sorted.codes)].flatMap((code) => sorted.levels[code] ?? []);
  return factor(sorted, { levels: [...new Set([...(levels ?? []), ...met])], ordered });
}
