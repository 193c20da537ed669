import type { Compressors, FileMetaData } from "hyparquet";
import { snappyUncompressor } from "hysnappy";
import { TildefitError } from "../../errors";

/** Writers use these by default. Their WebAssembly decoders are several times as fast as hyparquet's JavaScript. */
const BUILT_IN = ["UNCOMPRESSED", "SNAPPY", "ZSTD"];

let snappy: Compressors["SNAPPY"];

/** The decoders that a file needs. */
export async function compressorsFor({ row_groups }: FileMetaData): Promise<Compressors> {
  const codecs = row_groups.flatMap(({ columns }) => columns.flatMap((column) => column.meta_data?.codec ?? []));
  const other = codecs.find((codec) => !BUILT_IN.includes(codec));
  return {
    ...(other && (await otherCompressors(other))),
    SNAPPY: (input, length) => (snappy ??= snappyUncompressor())(input, length),
    ZSTD: codecs.includes("ZSTD") ? await zstandard() : undefined,
  };
}

async function zstandard(): Promise<Compressors["ZSTD"]> {
  const decoder = new (await import("zstddec")).ZSTDDecoder();
  await decoder.init();
  return (input, length) => decoder.decode(input, length);
}

async function otherCompressors(codec: string): Promise<Compressors> {
  const { compressors } = await import("hyparquet-compressors").catch((cause: unknown) => {
    const message = `${codec} compression needs one more package: npm install hyparquet-compressors`;
    throw new TildefitError("missing-package", message, { cause });
  });
  return compressors;
}
