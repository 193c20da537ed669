import type { Stream } from "../data/chunked";
import { parquetStream, type ParquetInput } from "../stream/parquet-stream";
import { temporaryStore } from "./store";

export { readParquet, type ParquetInput } from "../stream/parquet-stream";

/** One or several Parquet files of any size, for `fitAsync`. Each call decodes the columns it uses once, into a temporary file. */
export function parquetFile(inputs: ParquetInput | readonly ParquetInput[]): Stream {
  return parquetStream(inputs, temporaryStore);
}
