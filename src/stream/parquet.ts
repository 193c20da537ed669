import type { Stream } from "../data/chunked";
import { parquetStream, type ParquetInput } from "./parquet-stream";
import { blobStore } from "./spill";

export { readParquet, type ParquetInput } from "./parquet-stream";

/** One or several Parquet files of any size, for `fitAsync`. Each call decodes the columns it uses once, into blobs. */
export function parquetFile(inputs: ParquetInput | readonly ParquetInput[]): Stream {
  return parquetStream(inputs, blobStore);
}
