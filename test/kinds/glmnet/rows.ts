import { createRandom } from "../../../src/numeric/random";

/** Correlated columns in many units, a factor, and a response of each sort. `columns` is the model matrix of `terms`. */
export function simulate(count: number, width: number, levels = 4, seed = 1) {
  const { normal, uniform, below } = createRandom(seed);
  const draw = (value: (row: number) => number): number[] => Array.from({ length: count }, (_, row) => value(row));
  const common = draw(normal);
  const z = Array.from({ length: width }, () => draw((row) => 0.7 * (common[row] + normal())));
  const x = z.map((column, j) => column.map((value) => (value + (j % 5)) * 10 ** ((j % 3) - 1)));
  const codes = draw((row) => (row < levels ? row : below(levels)));
  const o = draw(() => uniform() - 0.5);
  const eta = draw((row) => 0.6 * z[0][row] - 0.5 * z[1][row] + 0.3 * z[2][row] + (codes[row] % 2) / 2);
  const numbers: Record<string, number[]> = {
    ...Object.fromEntries(x.map((column, j) => [`x${j + 1}`, column])),
    o,
    w: draw(() => 0.2 + 2 * uniform()),
    y: draw((row) => 3 * eta[row] + normal()),
    yes: draw((row) => Number(eta[row] + normal() > 0)),
    count: draw((row) => Math.floor(Math.exp(0.5 + eta[row] + normal()))),
    amount: draw((row) => Math.exp(eta[row] + normal() / 2)),
  };
  const dummies = Array.from({ length: levels - 1 }, (_, k) => codes.map((code) => Number(code === k + 1)));
  return {
    numbers,
    data: { ...numbers, g: codes.map((code) => `L${String(code).padStart(4, "0")}`) },
    terms: [...x.map((_, j) => `x${j + 1}`), "g"].join(" + "),
    columns: [...x, ...dummies],
  };
}
