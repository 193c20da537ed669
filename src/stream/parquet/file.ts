import { tableFromIPC } from "@uwdata/flechette";
import type { AsyncBuffer, ColumnMetaData, FileMetaData, SchemaTree } from "hyparquet";
import { DEFAULT_PARSERS, type convert } from "hyparquet/src/convert.js";
import { parquetMetadataAsync, parquetSchema } from "hyparquet/src/metadata.js";
import { declarationsOf, type ArrowSchema, type ArrowType, type Declarations } from "../../data/arrow-schema";
import { inFile } from "../../data/in-file";
import { compressorsFor } from "./codecs";
import type { ParquetSource } from "./inputs";

export type ColumnDecoder = Parameters<typeof convert>[1];

/** One column of one row group, still compressed. */
export interface ColumnChunk {
  readonly bytes: ArrayBuffer;
  readonly rowCount: number;
  readonly decoder: ColumnDecoder;
}

export interface ParquetField {
  readonly tree: SchemaTree;
  /** Parquet's own types have no time zones and no durations. */
  readonly arrowType?: ArrowType;
}

export interface ParquetFile extends Declarations {
  readonly source: ParquetSource;
  /** The size and range of every column of every row group, which a change to the file disturbs. */
  footer(): string;
  readonly fields: ReadonlyMap<string, ParquetField>;
  /** Some writers get the file's own count of rows wrong, so only these are used. */
  readonly groupSizes: readonly number[];
  /** The field must be flat. */
  chunk(field: ParquetField, group: number): Promise<ColumnChunk>;
}

export async function openFile(source: ParquetSource): Promise<ParquetFile> {
  try {
    const bytes = await source.open();
    return await fileOf(source, bytes, await parquetMetadataAsync(bytes));
  } catch (error) {
    throw inFile(source.label, error);
  }
}

async function fileOf(source: ParquetSource, buffer: AsyncBuffer, metadata: FileMetaData): Promise<ParquetFile> {
  const groups = metadata.row_groups.filter((group) => group.num_rows > 0);
  const compressors = await compressorsFor(metadata);
  const root = parquetSchema(metadata);
  const schema = arrowSchemaOf(metadata);
  const arrowTypes = new Map(schema.fields.map(({ name, type }) => [name, type as ArrowType]));
  const fields = root.children.map((tree) => ({ tree, arrowType: arrowTypes.get(tree.element.name) }));
  const columns = groups.map(
    (group) => new Map(group.columns.map(({ meta_data }) => [meta_data?.path_in_schema[0], meta_data])),
  );
  return {
    // Parquet compresses by itself, so a dictionary type is a choice. But Polars' Categorical has no order.
    ...declarationsOf(schema, !metadata.created_by?.startsWith("Polars")),
    source,
    footer: () => JSON.stringify(groups, (_, value) => (typeof value === "bigint" ? `${value}` : value)),
    fields: new Map(fields.map((field) => [field.tree.element.name, field])),
    groupSizes: groups.map((group) => Number(group.num_rows)),
    async chunk({ tree }, group) {
      const { element } = tree;
      const column: ColumnMetaData = columns[group].get(element.name)!;
      const start = Number(column.dictionary_page_offset || column.data_page_offset);
      const { type, codec, path_in_schema: pathInSchema } = column;
      return {
        bytes: await buffer.slice(start, start + Number(column.total_compressed_size)),
        rowCount: Number(groups[group].num_rows),
        decoder: {
          pathInSchema,
          type,
          element,
          schemaPath: [root, tree],
          codec,
          parsers: DEFAULT_PARSERS,
          compressors,
        },
      };
    },
  };
}

/** Arrow's libraries and Polars keep their own schema in the footer, as a message in base 64. */
function arrowSchemaOf({ key_value_metadata = [] }: FileMetaData): ArrowSchema {
  const metadata = new Map(key_value_metadata.map(({ key, value = "" }) => [key, value]));
  const message = metadata.get("ARROW:schema");
  if (!message) return { fields: [], metadata };
  const { fields } = tableFromIPC(Uint8Array.from(atob(message), (byte) => byte.charCodeAt(0))).schema;
  return { fields, metadata };
}
