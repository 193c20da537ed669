import { detect } from "chardet";
import { TildefitError } from "../errors";

const SAMPLE_BYTES = 1 << 16;

/** Turns the bytes of a file, given in pieces, into text. The encoding is judged where the file first leaves ASCII. */
export class FileDecoder {
  #decoder?: TextDecoder;
  #held: Uint8Array = new Uint8Array();

  decode(piece: Uint8Array, last: boolean): string {
    if (this.#decoder) return this.#decoder.decode(piece, { stream: true }) + (last ? this.#decoder.decode() : "");
    const bytes = new Uint8Array(this.#held.length + piece.length);
    bytes.set(this.#held);
    bytes.set(piece, this.#held.length);
    let ascii = 0;
    while (ascii < bytes.length && bytes[ascii] < 0x80) ascii++;
    // The words around the first accent tell chardet the language.
    const start = last && ascii === bytes.length ? ascii : Math.max(0, ascii - SAMPLE_BYTES / 64);
    const text = new TextDecoder().decode(bytes.subarray(0, start));
    this.#held = bytes.subarray(start);
    if (ascii === bytes.length || (!last && this.#held.length < SAMPLE_BYTES)) return text;
    this.#decoder = decoderFor(detect(this.#held.subarray(0, SAMPLE_BYTES)) ?? "utf-8");
    return text + this.decode(this.#held, last);
  }
}

/** The text of a whole file. */
export function decodeText(bytes: Uint8Array): string {
  return new FileDecoder().decode(bytes, true);
}

function decoderFor(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding);
  } catch (cause) {
    throw new TildefitError("bad-file", `The file seems to be in ${encoding}. Save it as UTF-8.`, { cause });
  }
}
