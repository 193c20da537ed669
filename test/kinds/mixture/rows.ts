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
