import { codedText, labelCodesOf, type TextColumn, type ValueColumn } from "../data/column";
import { distinct } from "../data/factor";
import { DataFrame } from "../data/frame";
import type { Portion } from "./passes";

/** Room for bytes outside the program's memory. */
export interface Store {
  /** Keeps the parts end to end, and returns how to get them back. */
  keep(parts: readonly Uint8Array<ArrayBuffer>[]): Promise<() => Promise<ArrayBuffer>>;
  remove(): Promise<void>;
}

/** Browsers move large blobs to disk, and free them when they are dropped. */
export async function blobStore(): Promise<Store> {
  return {
    async keep(parts) {
      const blob = new Blob([...parts]);
      return () => blob.arrayBuffer();
    },
    remove: async () => undefined,
  };
}

/** The values of one column in one chunk. */
type Values = Float64Array | { readonly codes: Int32Array; readonly levels: readonly string[] };

/** Columns that were costly to decode, kept in a store for the passes that follow. */
export class Spill {
  readonly #chunks: { readonly rowCount: number; readonly fetch: () => Promise<Values[]> }[] = [];
  /** What each column is, apart from its values. */
  kinds: readonly ValueColumn[] = [];

  constructor(
    private readonly store: Store,
    readonly names: readonly string[],
  ) {}

  async add(columns: readonly ValueColumn[], rowCount: number): Promise<void> {
    this.#chunks.push({ rowCount, fetch: await write(this.store, columns.map(valuesOf)) });
  }

  holds(names: readonly string[]): boolean {
    return names.every((name) => this.names.includes(name));
  }

  async *portions(names: readonly string[]): AsyncGenerator<Portion> {
    const indices = names.map((name) => this.names.indexOf(name));
    let next: Promise<Values[]> | undefined;
    for (const [position, { rowCount, fetch }] of this.#chunks.entries()) {
      const values = await (next ?? fetch());
      // The next chunk is read while this one is used. Its failure counts only if the pass goes on to it.
      next = this.#chunks[position + 1]?.fetch();
      next?.catch(() => undefined);
      const columns = indices.map((index) => columnOf(this.kinds[index], values[index]));
      const rows = new DataFrame(names, columns, rowCount, { fromFile: true });
      yield { rows, fraction: (position + 1) / this.#chunks.length };
    }
  }

  remove(): Promise<void> {
    return this.store.remove();
  }
}

function valuesOf(column: ValueColumn): Values {
  if (column.kind !== "text") return column.values;
  const coded = labelCodesOf(column);
  if (coded) return coded;
  const { codes, found } = distinct(column.values);
  return { codes, levels: found };
}

function columnOf(kind: ValueColumn, values: Values): ValueColumn {
  return values instanceof Float64Array
    ? ({ ...kind, values } as ValueColumn)
    : codedText(values.codes, values.levels, kind as TextColumn);
}

/** Writes numbers as they lie in memory, and text as codes followed by its distinct values. */
async function write(store: Store, columns: readonly Values[]): Promise<() => Promise<Values[]>> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  const add = ({ buffer, byteOffset, byteLength }: ArrayBufferView): number => {
    const padding = -byteLength & 7;
    parts.push(new Uint8Array(buffer as ArrayBuffer, byteOffset, byteLength), new Uint8Array(padding));
    size += byteLength + padding;
    return size - byteLength - padding;
  };
  const places = columns.map((values): Place => {
    if (values instanceof Float64Array) return { length: values.length, start: add(values) };
    const { codes, levels } = values;
    const words = new TextEncoder().encode(JSON.stringify(levels));
    return { length: codes.length, start: add(codes), words: [add(words), words.length] };
  });
  return restoring(await store.keep(parts), places);
}

interface Place {
  readonly length: number;
  readonly start: number;
  readonly words?: readonly [start: number, length: number];
}

function restoring(fetch: () => Promise<ArrayBuffer>, places: readonly Place[]): () => Promise<Values[]> {
  return async () => {
    const buffer = await fetch();
    return places.map(({ length, start, words }) => {
      if (!words) return new Float64Array(buffer, start, length);
      const levels: string[] = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, ...words)));
      return { codes: new Int32Array(buffer, start, length), levels };
    });
  };
}
