import { TildefitError } from "../errors";
import { loadChardet } from "../libraries";

const SAMPLE_BYTES = 1 << 14;

/** Turns the bytes of a file, given in pieces, into text. The encoding is judged where the file first leaves ASCII. */
export class FileDecoder {
  #decoder?: TextDecoder;
  #held: Uint8Array = new Uint8Array();

  constructor(encoding?: string) {
    if (encoding !== undefined) this.#decoder = decoderFor(encoding);
  }

  decode(piece: Uint8Array, last: boolean): string {
    if (this.#decoder) return this.#decoder.decode(piece, { stream: true }) + (last ? this.#decoder.decode() : "");
    const bytes = new Uint8Array(this.#held.length + piece.length);
    bytes.set(this.#held);
    bytes.set(piece, this.#held.length);
    let ascii = 0;
    while (ascii < bytes.length && bytes[ascii] < 0x80) ascii++;
    // The words around the first accent tell chardet the language.
    const start = last && ascii === bytes.length ? ascii : Math.max(0, ascii - SAMPLE_BYTES / 16);
    const text = new TextDecoder().decode(bytes.subarray(0, start));
    this.#held = bytes.subarray(start);
    if (ascii === bytes.length || (!last && this.#held.length < SAMPLE_BYTES)) return text;
    this.#decoder = decoderFor(loadChardet().detect(sampleOf(this.#held)) ?? "utf-8");
    return text + this.decode(this.#held, last);
  }
}

/** The text of a whole file. */
export function decodeText(bytes: Uint8Array): string {
  return new FileDecoder().decode(bytes, true);
}

/** The first whole characters, four times over: chardet is sure of UTF-8 only from the fourth accent, and a file may have one. */
function sampleOf(bytes: Uint8Array): Uint8Array {
  const length =
    bytes.length < SAMPLE_BYTES
      ? bytes.length
      : bytes.subarray(0, SAMPLE_BYTES).findLastIndex((byte) => byte < 0x80) + 1;
  return new Uint8Array(4 * length).map((_, at) => bytes[at % length]);
}

function decoderFor(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding);
  } catch (cause) {
    throw new TildefitError("bad-file", `The encoding "${encoding}" cannot be read. Save the file as UTF-8.`, {
      cause,
    });
  }
}
