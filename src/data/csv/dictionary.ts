/** Gives each distinct run of bytes a code from 1, in the order met, without making a string of it. */
export class Dictionary {
  /** The entries, each followed by a zero. */
  #bytes = new Uint8Array(64);
  /** Where each code's entry ends. */
  readonly #ends = [0];
  readonly #hashes = [0];
  /** A hash table of codes, with linear probing. */
  #slots = new Int32Array(16);

  codeOf(bytes: Uint8Array, start: number, end: number): number {
    // FNV-1a, cut to a small integer.
    let hash = 0x811c9dc5 | 0;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
    hash = (hash ^ (hash >>> 15)) & 0x3fffffff;
    const slots = this.#slots;
    const own = this.#bytes;
    for (let slot = hash; ; slot++) {
      const code = slots[slot & (slots.length - 1)];
      if (code === 0) return this.#add(bytes.subarray(start, end), hash);
      if (this.#hashes[code] !== hash) continue;
      let from = this.#ends[code - 1];
      let at = start;
      for (; at < end && own[from] === bytes[at]; at++) from++;
      if (at === end && from === this.#ends[code] - 1) return code;
    }
  }

  #add(entry: Uint8Array, hash: number): number {
    const start = this.#ends.at(-1)!;
    const end = start + entry.length + 1;
    if (end > this.#bytes.length) {
      const larger = new Uint8Array(2 * end);
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    this.#bytes.set(entry, start);
    this.#ends.push(end);
    const code = this.#hashes.push(hash) - 1;
    if (2 * code > this.#slots.length) {
      this.#slots = new Int32Array(4 * this.#slots.length);
      for (let earlier = 1; earlier < code; earlier++) this.#place(earlier);
    }
    this.#place(code);
    return code;
  }

  #place(code: number): void {
    const mask = this.#slots.length - 1;
    let slot = this.#hashes[code];
    while (this.#slots[slot & mask] !== 0) slot++;
    this.#slots[slot & mask] = code;
  }
}
