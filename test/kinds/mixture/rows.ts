import { readFileSync } from "node:fs";
import { parseCsv, type DataFrame } from "../../../src";
import { createRandom, type Random } from "../../../src/numeric/random";

export const read = (name: string): DataFrame =>
  parseCsv(readFileSync(new URL(`../../data/${name}.csv`, import.meta.url), "utf8"));

/** Davis's heights, with the row whose weight and height were swapped put right. */
export const heights = read("davis")
  .toRows()
  .map((row, index) => Number(index === 11 ? row.weight : row.height));

export function draw(count: number, seed: number, value: (random: Random, row: number) => number): number[] {
  const random = createRandom(seed);
  return Array.from({ length: count }, (_, row) => value(random, row));
}

export const normalDensity = (y: number, mean: number, sigma: number): number =>
  Math.exp(-(((y - mean) / sigma) ** 2) / 2) / (sigma * Math.sqrt(2 * Math.PI));

export const sum = (values: ArrayLike<number>): number => Array.from(values).reduce((a, b) => a + b, 0);

/** For a fit that must be sound. */
export const strict = {
  onWarning({ message }: { message: string }): never {
    throw new Error(message);
  },
};

/** A mixture whose components have other means, on the scale of the link, in each level but the first. */
export interface Levels {
  readonly count: number;
  readonly isCount?: boolean;
  readonly prior: readonly number[];
  readonly means: readonly number[];
  readonly levels: readonly { readonly share: number; readonly means: readonly number[] }[];
}

/** Rows for `y ~ g`, and the true parameters as a start. */
export function simulateLevels({ count, isCount, prior, means, levels }: Levels, seed: number) {
  const random = createRandom(seed);
  const pick = (shares: readonly number[]): number => {
    let left = random.uniform();
    return shares.findIndex((share) => (left -= share) < 0);
  };
  const arrivals = (mean: number): number => {
    let events = 0;
    for (let time = -Math.log(random.uniform()); time < mean; time -= Math.log(random.uniform())) events++;
    return events;
  };
  const codes = Array.from({ length: count }, () => pick(levels.map(({ share }) => share)));
  const y = codes.map((code) => {
    const eta = (levels[code]?.means ?? means)[pick(prior)];
    return isCount ? arrivals(Math.exp(eta)) : eta + random.normal();
  });
  const effects = levels.map((level) => level.means.map((mean, j) => mean - means[j]));
  const parameters = [means, ...effects, ...(isCount ? [] : [means.map(() => 1)])];
  return { data: { y, g: codes.map((code) => "abcdefghij"[code + 1]) }, start: { prior, parameters } };
}
