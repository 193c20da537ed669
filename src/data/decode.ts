import { TildefitError } from "../errors";
import { loadChardet } from "../libraries";

const SAMPLE_BYTES = 1 << 14;
const CONTEXT_BYTES = 1 << 10;
const SLICE_BYTES = 1 << 16;
const NAME_IT =
  "name the right one (encoding in the options, fileEncoding in read.csv, --encoding on the command line)";

/** Turns the bytes of a file, given in pieces, into UTF-8. The encoding is judged where the file first leaves ASCII. */
export class FileDecoder {
  #decoder?: TextDecoder;
  /** The words before the first accent, which tell chardet the language. */
  #before: Uint8Array = new Uint8Array();
  /** The bytes from the first accent, until they are enough to judge by. */
  #held: Uint8Array = new Uint8Array();

  /** `warn` hears of an encoding that is only a guess. */
  constructor(
    private readonly encoding: string | undefined,
    private readonly warn: (message: string) => void,
  ) {
    if (encoding !== undefined) this.#decoder = decoderFor(encoding);
  }

  /** Bytes that are UTF-8 already are passed on, and not copied. No piece is kept. */
  *toUtf8(piece: Uint8Array, last: boolean): Generator<Uint8Array> {
    let bytes = joinBytes([this.#held, piece]);
    if (!this.#decoder) {
      const ascii = asciiLength(bytes);
      yield bytes.subarray(0, ascii);
      this.#before = joinBytes([this.#before, bytes.subarray(0, ascii).subarray(-CONTEXT_BYTES)]).slice(-CONTEXT_BYTES);
      bytes = bytes.subarray(ascii);
      if (bytes.length < (last ? 1 : SAMPLE_BYTES)) return void (this.#held = bytes.slice());
      this.#decoder = this.#guess(joinBytes([this.#before, bytes.subarray(0, SAMPLE_BYTES)]));
      this.#held = new Uint8Array();
    }
    const isUtf8 = this.#decoder.encoding === "utf-8";
    // In slices, since a file can be longer than the longest string.
    for (let start = 0; start === 0 || start < bytes.length; start += SLICE_BYTES) {
      const end = start + SLICE_BYTES;
      const text = this.#decodeWith(this.#decoder, bytes.subarray(start, end), last && end >= bytes.length);
      if (!isUtf8) yield new TextEncoder().encode(text);
    }
    if (isUtf8) yield bytes;
  }

  #guess(bytes: Uint8Array): TextDecoder {
    const decoder = decoderFor(loadChardet().detect(sampleOf(bytes)) ?? "utf-8");
    // Other text is almost never valid as Unicode, whereas nearly any bytes are valid in a code page.
    if (!decoder.encoding.startsWith("utf-")) {
      this.warn(
        `The file is not UTF-8, and its encoding was guessed to be ${decoder.encoding}. If its text looks wrong, ${NAME_IT}.`,
      );
    }
    return decoder;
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
  return new TextDecoder().decode(joinBytes([...new FileDecoder(undefined, warn).toUtf8(bytes, true)]));
}

/** Bytes end to end. A lone part is not copied. */
export function joinBytes(parts: readonly Uint8Array[]): Uint8Array {
  const filled = parts.filter(({ length }) => length > 0);
  if (filled.length === 1) return new Uint8Array(filled[0].buffer, filled[0].byteOffset, filled[0].length);
  const joined = new Uint8Array(filled.reduce((sum, { length }) => sum + length, 0));
  writeBytes(filled, joined);
  return joined;
}

/** Copies bytes end to end, to the start of `into`. */
export function writeBytes(parts: readonly Uint8Array[], into: Uint8Array): void {
  parts.reduce((at, part) => (into.set(part, at), at + part.length), 0);
}

function asciiLength(bytes: Uint8Array): number {
  const { buffer, byteOffset, length } = bytes;
  const words = new Int32Array(buffer, byteOffset & ~3, byteOffset % 4 ? 0 : length >>> 2);
  let word = 0;
  while (
    word + 4 <= words.length &&
    !((words[word] | words[word + 1] | words[word + 2] | words[word + 3]) & 0x80808080)
  )
    word += 4;
  let at = 4 * word;
  while (at < bytes.length && bytes[at] < 0x80) at++;
  return at;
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
