import { normalQuantile } from "../numeric/special";

const WORDS = 624;
const SHIFT = 397;

/**
 * The Mersenne Twister (Matsumoto and Nishimura, 1998), seeded and transformed so that after `set.seed` a script
 * draws the numbers that it draws in R. Gamma variates, and counts with a large mean, are R's in distribution only.
 */
export class Twister {
  /** The position of the next word, then the words. */
  readonly state = new Uint32Array(1 + WORDS);

  constructor(seed: number | ArrayLike<number>) {
    if (typeof seed !== "number" && seed.length === this.state.length) this.state.set(seed);
    else {
      let word = Number(seed) | 0;
      for (let i = -50; i <= WORDS; i++) this.state[i] = word = (Math.imul(69069, word) + 1) | 0;
      this.state[0] = WORDS;
    }
  }

  /** The next 32 bits. */
  private word(): number {
    const { state } = this;
    if (state[0] >= WORDS) this.twist();
    let word = state[++state[0]];
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return word ^ (word >>> 18);
  }

  private twist(): void {
    const { state } = this;
    for (let i = 1; i <= WORDS; i++) {
      const joined = (state[i] & 0x80000000) | (state[i < WORDS ? i + 1 : 1] & 0x7fffffff);
      const far = state[i + SHIFT > WORDS ? i + SHIFT - WORDS : i + SHIFT];
      state[i] = far ^ (joined >>> 1) ^ (-(joined & 1) & 0x9908b0df);
    }
    state[0] = 0;
  }

  /** In (0, 1). */
  uniform(): number {
    return Math.max(this.word() >>> 0, 0.5) / 2 ** 32;
  }

  /** A whole number under `count`, which is from 1 to 2³¹, by rejection from 16 bits at a time. */
  below(count: number): number {
    const bits = 32 - Math.clz32(count - 1);
    for (;;) {
      let value = 0;
      for (let taken = 0; taken <= bits; taken += 16) value = (value << 16) | (this.word() >>> 16);
      value &= ~(-1 << bits);
      if (value < count) return value;
    }
  }

  /** By inversion of two uniforms, since 32 bits would cut off the tails. */
  normal(): number {
    return normalQuantile((Math.floor(2 ** 27 * this.uniform()) + this.uniform()) / 2 ** 27);
  }

  /** Algorithm SA of Ahrens and Dieter (1972). */
  exponential(): number {
    let [whole, fraction] = [0, 2 * this.uniform()];
    for (; fraction <= 1; fraction *= 2) whole += Math.LN2;
    fraction -= 1;
    if (fraction <= Math.LN2) return whole + fraction;
    let least = this.uniform();
    for (let [k, term, sum] = [2, Math.LN2, Math.LN2]; fraction > sum && k < 18; k++) {
      least = Math.min(least, this.uniform());
      sum += term *= Math.LN2 / k;
    }
    return whole + least * Math.LN2;
  }

  /** Marsaglia and Tsang (2000). */
  gamma(shape: number): number {
    if (shape < 1) return this.gamma(shape + 1) * this.uniform() ** (1 / shape);
    const d = shape - 1 / 3;
    for (;;) {
      const z = this.normal();
      const v = (1 + z / Math.sqrt(9 * d)) ** 3;
      if (v > 0 && Math.log(this.uniform()) < (z * z) / 2 + d * (1 - v + Math.log(v))) return d * v;
    }
  }

  /** By inversion, after a large mean is cut down through the time of one arrival (Knuth, volume 2, 3.4.1). */
  poisson(mean: number): number {
    if (mean === 0) return 0;
    if (mean < 10) return this.invert(Math.exp(-mean), mean, 1, 0);
    const arrivals = Math.floor(0.875 * mean);
    const time = this.gamma(arrivals);
    return time < mean ? arrivals + this.poisson(mean - time) : this.binomial(arrivals - 1, mean / time);
  }

  /** By inversion, after a large size is halved at the median of its uniforms (Knuth, volume 2, 3.4.1). */
  binomial(size: number, probability: number): number {
    if (size === 0 || probability <= 0 || probability >= 1) return probability >= 1 ? size : 0;
    if (probability > 0.5) return size - this.binomial(size, 1 - probability);
    const odds = probability / (1 - probability);
    if (size * probability < 30) return this.invert(Math.exp(size * Math.log1p(-probability)), odds, size + 1, 1);
    const rank = 1 + Math.floor(size / 2);
    const median = 1 / (1 + this.gamma(size + 1 - rank) / this.gamma(rank));
    if (median >= probability) return this.binomial(rank - 1, probability / median);
    return rank + this.binomial(size - rank, (probability - median) / (1 - median));
  }

  /** A count with chance `first` of 0, where the chance of k is scale (top - slope k) / k times that of k - 1. */
  private invert(first: number, scale: number, top: number, slope: number): number {
    let count = 0;
    for (let rest = this.uniform(), chance = first; rest >= chance && chance > 0;) {
      rest -= chance;
      count++;
      chance *= (scale * (top - slope * count)) / count;
    }
    return count;
  }
}
