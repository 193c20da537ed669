import type { Context } from "../context";
import { describe } from "../data/cells";
import type { Column } from "../data/column";
import { toFrame, type Data } from "../data/convert";
import { DataFrame, findName } from "../data/frame";
import { TildefitError } from "../errors";
import type { Portion, Reading } from "./passes";

/** Gives all the rows, in chunks of any size. It is called once for each pass. */
export type ChunkSource = () => Chunks | Promise<Chunks>;

export type Chunks = AsyncIterable<Data> | Iterable<Data>;

interface Chunk {
  readonly frame: DataFrame;
  /** Row objects may leave out a missing value. */
  readonly ofRows: boolean;
}

/** Takes the names from the first chunk, and goes on from there in the first pass. */
export async function readChunks(source: ChunkSource, context: Context): Promise<Reading> {
  const opening = chunksOf(source);
  let first: Chunk | undefined = (await unlessCancelled(opening.next(), context)).value;
  if (!first) throw new TildefitError("no-rows", "The source gave no rows.");
  return {
    names: first.frame.names,
    fromFile: first.frame.origin.fromFile ?? false,
    indexNames: first.frame.origin.indexNames,
    async *portions(columns): AsyncGenerator<Portion> {
      const chunks = first ? opening : chunksOf(source);
      const next = async (): Promise<Chunk | undefined> => (await unlessCancelled(chunks.next(), context)).value;
      let chunk = first ?? (await next());
      first = undefined;
      try {
        for (let start = 1; chunk; start += chunk.frame.rowCount, chunk = await next()) {
          const current = chunk;
          const made = columns.map((name) => columnOf(current, name, start));
          yield { rows: new DataFrame(columns, made, chunk.frame.rowCount, { fromFile: chunk.frame.origin.fromFile }) };
        }
      } finally {
        await unlessCancelled(chunks.return(undefined), context);
      }
    },
    async close() {
      if (first) await opening.return(undefined);
    },
  };
}

async function* chunksOf(source: ChunkSource): AsyncGenerator<Chunk, undefined> {
  const chunks = await source();
  if (typeof chunks !== "object" || !chunks || !(Symbol.asyncIterator in chunks || Symbol.iterator in chunks)) {
    throw new TildefitError("bad-data", `The source must return an iterable of chunks, not ${describe(chunks)}.`);
  }
  for await (const chunk of chunks) {
    const frame = toFrame(chunk);
    if (frame.rowCount > 0) yield { frame, ofRows: Array.isArray(chunk) };
  }
}

function columnOf({ frame, ofRows }: Chunk, name: string, start: number): Column {
  const index = findName(frame.names, name);
  if (index < 0 && ofRows) return { kind: "logical", values: new Float64Array(frame.rowCount).fill(NaN) };
  if (index < 0) throw new TildefitError("bad-data", `The chunk from row ${start} has no column "${name}".`);
  try {
    return frame.columnAt(index);
  } catch (cause) {
    if (!(cause instanceof TildefitError) || start === 1) throw cause;
    throw new TildefitError(cause.code, `In the chunk from row ${start}: ${cause.reason}`, { cause });
  }
}

const PATIENCE_MS = 50;

/** A source that has stalled must not keep a call from being cancelled or timed out. */
function unlessCancelled<T>(promise: Promise<T>, context: Context): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setInterval(() => {
      try {
        context.tick();
      } catch (error) {
        clearInterval(timer);
        reject(error);
      }
    }, PATIENCE_MS);
    promise.finally(() => clearInterval(timer)).then(resolve, reject);
  });
}
