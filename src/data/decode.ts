import { TildefitError } from "../errors";
import { loadChardet } from "../libraries";

const SAMPLE_BYTES = 1 << 14;
const NAME_IT =
  "name the right one (encoding in the options, fileEncoding in read.csv, --encoding on the command line)";

/** Turns the bytes of a file, given in pieces, into text. The encoding is judged where the file first leaves ASCII. */
export class FileDecoder {
  #decoder?: TextDecoder;
  #held: Uint8Array = new Uint8Array();

  /** `warn` hears of an encoding that is only a guess. */
  constructor(
    private readonly encoding: string | undefined,
    private readonly warn: (message: string) => void,
  ) {
    if (encoding !== undefined) this.#decoder = decoderFor(encoding);
  }

  decode(piece: Uint8Array, last: boolean): string {
    if (this.#decoder) return this.#decodeWith(this.#decoder, piece, last);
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
    const { encoding } = (this.#decoder = decoderFor(loadChardet().detect(sampleOf(this.#held)) ?? "utf-8"));
    // Other text is almost never valid as Unicode, whereas nearly any bytes are valid in a code page.
    if (!encoding.startsWith("utf-")) {
      this.warn(
        `The file is not UTF-8, and its encoding was guessed to be ${encoding}. If its text looks wrong, ${NAME_IT}.`,
      );
    }
    return text + this.decode(this.#held, last);
  }

  #decodeWith(decoder: TextDecoder, piece: Uint8Array, last: boolean): string {
    try {
      return decoder.decode(piece, { stream: true }) + (last ? decoder.decode() : "");
    } catch (cause) {
      const whose = this.encoding === undefined ? "guessed from its first accents" : "that was given";
      const message = `The file has bytes that are not ${decoder.encoding}, the encoding ${whose}. Save it as UTF-8, or ${NAME_IT}.`;
      throw new TildefitError("bad-file", message, { cause });
    }
  }
}

/** The text of a whole file. */
export function decodeText(bytes: Uint8Array, warn: (message: string) => void): string {
  return new FileDecoder(undefined, warn).decode(bytes, true);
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
    return new TextDecoder(encoding, { fatal: true });
  } catch (cause) {
    throw new TildefitError(
      "bad-file",
      `The encoding "${encoding}" cannot be read. Save the file as UTF-8, or ${NAME_IT}.`,
      {
        cause,
      },
    );
  }
}
