import type { DecodedArray, SchemaElement } from "hyparquet";
import { convert } from "hyparquet/src/convert.js";
import { TypeId } from "../../data/arrow-schema";
import { MILLISECONDS_PER_DAY } from "../../data/column";
import type { ColumnDecoder, ParquetField } from "./file";

/** What a column holds. Whole numbers become labels if one of them is past 2^53. */
export type Kind = "whole numbers" | "numbers" | "dates" | "booleans" | "text" | "nothing";

const UNITS_PER_DAY = new Map(Object.entries({ DATE: 1, MILLIS: 864e5, MICROS: 864e8, NANOS: 864e11 }));
const TEXT_TYPES = ["UTF8", "STRING", "ENUM", "UUID"];
const NUMBER_TYPES = /^(INTEGER|U?INT_\d+|DECIMAL|FLOAT16|TIME(_\w+)?)$/;

/** Older files have only the converted type. */
const annotationOf = (element: SchemaElement): string | undefined =>
  element.logical_type?.type ?? element.converted_type;

function unitsPerDay({ logical_type: type, converted_type: older }: SchemaElement): number | undefined {
  return UNITS_PER_DAY.get(
    type?.type === "TIMESTAMP" ? type.unit : (type?.type ?? older ?? "").replace("TIMESTAMP_", ""),
  );
}

const scaleOf = ({ logical_type: type, scale = 0 }: SchemaElement): number =>
  type?.type === "DECIMAL" ? type.scale : scale;

/** The kind of a field, or the name of a type that a model cannot take. */
export function kindOf({ tree: { element, children }, arrowType }: ParquetField): Kind | { unsupported: string } {
  const { type } = element;
  const annotation = annotationOf(element);
  if (children.length > 0 || element.repetition_type === "REPEATED") return { unsupported: annotation ?? "STRUCT" };
  if (annotation === "NULL") return "nothing";
  if (type === "BOOLEAN") return "booleans";
  if (type === "INT96" || unitsPerDay(element)) return "dates";
  if (annotation ? TEXT_TYPES.includes(annotation) : type === "BYTE_ARRAY") return "text";
  if (annotation ? !NUMBER_TYPES.test(annotation) : type === "FIXED_LEN_BYTE_ARRAY")
    return { unsupported: annotation ?? type! };
  const isWhole = annotation === "DECIMAL" ? scaleOf(element) === 0 : type!.startsWith("INT");
  return isWhole && arrowType?.typeId !== TypeId.duration ? "whole numbers" : "numbers";
}

function isUnsigned({ logical_type: type, converted_type: older }: SchemaElement): boolean {
  return type?.type === "INTEGER" ? !type.isSigned : Boolean(older?.startsWith("UINT"));
}

/** A long decimal is an integer in two's complement, with its highest byte first. */
const digitsOf = (bytes: Uint8Array): bigint =>
  BigInt.asIntN(
    8 * bytes.length,
    bytes.reduce((high, byte) => (high << 8n) | BigInt(byte), 0n),
  );

/** Binary values that are not text would otherwise merge. */
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Stored text or whole numbers, exactly. */
export function cellsOf(stored: DecodedArray, decoder: ColumnDecoder): ArrayLike<unknown> {
  const isDecimal = annotationOf(decoder.element) === "DECIMAL";
  if (!isDecimal && decoder.type === "BYTE_ARRAY") return (stored as Uint8Array[]).map((bytes) => utf8.decode(bytes));
  if (!isDecimal) return convert(stored, decoder);
  return Array.isArray(stored) ? stored.map(digitsOf) : stored;
}

/** Stored numbers, booleans or dates as doubles. Dates count days. */
export function doublesOf(stored: DecodedArray, decoder: ColumnDecoder): Float64Array {
  if (stored instanceof Float64Array) return stored;
  const { element, type } = decoder;
  const divisor = type === "INT96" ? MILLISECONDS_PER_DAY : (unitsPerDay(element) ?? Number(`1e${scaleOf(element)}`));
  const values = new Float64Array(stored.length);
  if (stored instanceof BigInt64Array) {
    // By halves, which is many times faster than through bigints.
    const Halves = isUnsigned(element) ? Uint32Array : Int32Array;
    const halves = new Halves(stored.buffer as ArrayBuffer, stored.byteOffset, 2 * stored.length);
    for (let i = 0; i < values.length; i++) values[i] = halves[2 * i + 1] * 2 ** 32 + (halves[2 * i] >>> 0);
  } else if (ArrayBuffer.isView(stored) && !isUnsigned(element)) values.set(stored as ArrayLike<number>);
  else values.set(Array.from(cellsOf(stored, decoder), Number));
  if (divisor !== 1) for (let i = 0; i < values.length; i++) values[i] /= divisor;
  return values;
}
