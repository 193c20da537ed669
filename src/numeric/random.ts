import { normalQuantile } from "./special";

/** Random numbers that are the same on every machine for the same seed. */
export interface Random {
  /** Uniform, strictly between 0 and 1. */
  uniform(): number;
  /** Standard normal. */
  normal(): number;
  /** A whole number from 0 up to, but not including, `count`. */
  below(count: number): number;
}

/** Starts a stream from any number. It is Doty-Humphrey's small fast counting generator, sfc32. */
export function createRandom(seed: number): Random {
  const bits = new DataView(new ArrayBuffer(8));
  bits.setFloat64(0, seed);
  let [a, b, c, counter] = [0, bits.getInt32(0), bits.getInt32(4), 1];
  const next = (): number => {
    const result = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return result >>> 0;
  };
  // Neighbouring seeds differ in few bits, and need some rounds to part.
  for (let round = 0; round < 20; round++) next();
  const uniform = (): number => ((next() >>> 12) * 2 ** 32 + next() + 0.5) / 2 ** 52;
  return { uniform, normal: () => normalQuantile(uniform()), below: (count) => Math.floor(uniform() * count) };
}

/** The items in a random order. */
export function shuffled<T>(items: readonly T[], random: Random): T[] {
  const result = [...items];
  for (let j = result.length - 1; j > 0; j--) {
    const other = random.below(j + 1);
    const item = result[other];
    result[other] = result[j];
    result[j] = item;
  }
  return result;
}
