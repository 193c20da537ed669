import type { DataPageHeader, DecodedArray } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { decompressPage, readDataPage, readDataPageV2 } from "hyparquet/src/datapage.js";
import { readPlain } from "hyparquet/src/plain.js";
import { readVarInt } from "hyparquet/src/thrift.js";
import { TildefitError } from "../../errors";
import type { ColumnChunk, ColumnDecoder } from "./file";

/** Turns stored values into numbers: their own, or the codes of labels. */
export type ToNumbers = (stored: DecodedArray, isDictionary: boolean) => Float64Array;

/** A number for each row of a chunk, and `NaN` for a missing one. A dictionary's entries are converted only once. */
export function readChunk({ bytes, rowCount, decoder }: ColumnChunk, toNumbers: ToNumbers, into: Float64Array): void {
  const reader = { view: new DataView(bytes), offset: 0 };
  let entries: Float64Array = new Float64Array();
  for (let row = 0; row < rowCount;) {
    if (reader.offset >= bytes.byteLength) throw new TildefitError("bad-file", "Its pages end before its rows do.");
    const header = parquetHeader(reader);
    const compressed = new Uint8Array(bytes, reader.offset, header.compressed_page_size);
    reader.offset += compressed.length;
    const plain = (): Uint8Array =>
      decompressPage(compressed, header.uncompressed_page_size, decoder.codec, decoder.compressors);

    if (header.dictionary_page_header) {
      const { buffer, byteOffset, byteLength } = plain();
      const page = { view: new DataView(buffer, byteOffset, byteLength), offset: 0 };
      const count = header.dictionary_page_header.num_values;
      entries = toNumbers(readPlain(page, decoder.type, count, decoder.element.type_length), true);
    }
    const { data_page_header: first, data_page_header_v2: second } = header;
    const about = first ?? second;
    if (!about) continue;
    if (!(about.num_values >= 0 && about.num_values <= rowCount - row))
      throw new TildefitError("bad-file", `A page has ${about.num_values} values for ${rowCount - row} rows.`);
    const { dataPage, definitionLevels } = first
      ? readFirstVersion(plain(), first, decoder)
      : readDataPageV2(compressed, header, decoder);
    const values = into.subarray(row, (row += about.num_values));
    if (about.encoding.endsWith("_DICTIONARY")) lookUp(entries, dataPage as ArrayLike<number>, values);
    else values.set(toNumbers(dataPage, false));
    if (dataPage.length < values.length) spread(values, dataPage.length, definitionLevels!);
  }
}

/** Most pages start with one run of ones, which says that no row is missing. It need not be unpacked. */
function readFirstVersion(
  page: Uint8Array,
  header: DataPageHeader,
  decoder: ColumnDecoder,
): ReturnType<typeof readDataPage> {
  const levels = { view: new DataView(page.buffer, page.byteOffset, page.length), offset: 4 };
  const isOptional = decoder.element.repetition_type === "OPTIONAL" && header.num_values > 0;
  if (!isOptional || readVarInt(levels) !== 2 * header.num_values || page[levels.offset] !== 1)
    return readDataPage(page, header, decoder);
  return readDataPage(page.subarray(4 + levels.view.getUint32(0, true)), header, { ...decoder, schemaPath: [] });
}

function lookUp(entries: Float64Array, positions: ArrayLike<number>, into: Float64Array): void {
  for (let i = 0; i < positions.length; i++) into[i] = entries[positions[i]];
}

/** A page stores only the values that are there. This moves the first `count` to their rows. */
function spread(values: Float64Array, count: number, isPresent: ArrayLike<number>): void {
  for (let row = values.length - 1; row >= 0; row--) values[row] = isPresent[row] ? values[--count] : NaN;
}
