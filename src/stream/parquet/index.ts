import type { Stream } from "../../data/chunked";
import type { DataFrame } from "../../data/frame";
import { blobStore } from "../spill";
import { parquetFrame, parquetStream, type ParquetInput } from "./inputs";

export type { ParquetInput };

/** One or several Parquet files of any size, for `fitAsync`. Each call decodes the columns it uses once, into blobs. */
export function parquetFile(inputs: ParquetInput | readonly ParquetInput[]): Stream {
  return parquetStream(inputs, blobStore);
}

/** Reads one or several Parquet files into memory. A column is decoded when it is first used. */
export function readParquet(inputs: ParquetInput | readonly ParquetInput[]): Promise<DataFrame> {
  return parquetFrame(inputs);
}
export type { Bytes as ParquetBytes } from "./inputs";
