import { codedText, labelCodesOf, type TextColumn, type ValueColumn } from "../data/column";
import { distinct } from "../data/factor";
import { DataFrame } from "../data/frame";
import type { Portion } from "./passes";

/** Gets back some bytes. They may be written over `spare`, an earlier result, and then may not fill it. */
export type Fetch = (spare?: ArrayBuffer) => Promise<ArrayBuffer>;

/** Room for bytes outside the program's memory. */
export interface Store {
  /** Keeps the parts end to end, and returns how to get them back. */
  keep(parts: readonly Uint8Array<ArrayBuffer>[]): Promise<Fetch>;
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

/**
 * The bytes of each fetch in turn, which last until the next are asked for. New buffers would have V8 collect all its
 * garbage for every 64 MB, so two take turns: one is filled while the other is used.
 */
export async function* inTurn(fetches: readonly Fetch[]): AsyncGenerator<[position: number, bytes: ArrayBuffer]> {
  let next: Promise<ArrayBuffer> | undefined;
  let spare: ArrayBuffer | undefined;
  for (const [position, fetch] of fetches.entries()) {
    const bytes = await (next ?? fetch());
    next = fetches[position + 1]?.(spare);
    // Its failure counts only if the pass goes on to it.
    next?.catch(() => undefined);
    yield [position, (spare = bytes)];
  }
}

/** The values of one column in one chunk. */
type Values = Float64Array | { readonly codes: Int32Array; readonly levels: readonly string[] };

/** Columns that were costly to decode, kept in a store for the passes that follow. */
export class Spill {
  readonly #chunks: { readonly rowCount: number; readonly places: readonly Place[]; readonly fetch: Fetch }[] = [];
  /** What each column is, apart from its values. */
  kinds: readonly ValueColumn[] = [];

  constructor(
    private readonly store: Store,
    readonly names: readonly string[],
  ) {}

  async add(columns: readonly ValueColumn[], rowCount: number): Promise<void> {
    const { parts, places } = laidOut(columns.map(valuesOf));
    this.#chunks.push({ rowCount, places, fetch: await this.store.keep(parts) });
  }

  holds(names: readonly string[]): boolean {
    return names.every((name) => this.names.includes(name));
  }

  async *portions(names: readonly string[]): AsyncGenerator<Portion> {
    const indices = names.map((name) => this.names.indexOf(name));
    for await (const [position, bytes] of inTurn(this.#chunks.map(({ fetch }) => fetch))) {
      const { rowCount, places } = this.#chunks[position];
      const columns = indices.map((index) => columnOf(this.kinds[index], valuesAt(places[index], bytes)));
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

/** Numbers as they lie in memory, and text as codes followed by its distinct values. */
function laidOut(columns: readonly Values[]): { parts: Uint8Array<ArrayBuffer>[]; places: Place[] } {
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
  return { parts, places };
}

interface Place {
  readonly length: number;
  readonly start: number;
  readonly words?: readonly [start: number, length: number];
}

function valuesAt({ length, start, words }: Place, bytes: ArrayBuffer): Values {
  if (!words) return new Float64Array(bytes, start, length);
  const levels: string[] = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, ...words)));
  return { codes: new Int32Array(bytes, start, length), levels };
}
