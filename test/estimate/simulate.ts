import { createRandom } from "../../src/numeric/random";

/** Seeded rows with numbers x1…, a factor g, and a count, a binary and a positive response. */
export function simulate(seed, rows, { numbers = 2, levels = 4 } = {}) {
  const random = createRandom(seed);
  const column = (draw) => Array.from({ length: rows }, (_, row) => draw(row));
  const xs = Array.from({ length: numbers }, () => column(() => random.normal()));
  const codes = column((row) => (row < levels ? row : random.below(levels)));
  const eta = column((row) => 0.3 * Math.sin(codes[row]) + xs.reduce((sum, x, j) => sum + (0.4 * x[row]) / (j + 1), 0));
  const wait = () => -Math.log(random.uniform());
  const poisson = (mean) => {
    let count = 0;
    for (let time = wait(); time < mean; time += wait()) count++;
    return count;
  };
  return {
    ...Object.fromEntries(xs.map((x, j) => [`x${j + 1}`, x])),
    g: codes.map((code) => `g${String(code).padStart(4, "0")}`),
    count: column((row) => poisson(Math.exp(1 + eta[row]))),
    binary: column((row) => Number(random.uniform() < 1 / (1 + Math.exp(-eta[row])))),
    amount: column((row) => (Math.exp(eta[row]) * (wait() + wait())) / 2),
  };
}

/** The same rows with their numbers in `Float64Array`s, which a fit borrows. */
export const typed = (data) =>
  Object.fromEntries(
    Object.entries(data).map(([name, values]) => [name, name === "g" ? [...values] : Float64Array.from(values)]),
  );

export const takeRows = (data, rows) =>
  Object.fromEntries(Object.entries(data).map(([name, values]) => [name, rows.map((row) => values[row])]));

/** The largest difference between two fits' estimates and standard errors, in standard errors. */
export function distance(first, second, terms = () => true) {
  const [a, b] = [first.tidy().filter(terms), second.tidy().filter(terms)];
  const gaps = a.flatMap((row, j) =>
    [row.estimate - b[j].estimate, row.stdError - b[j].stdError].map((gap) => gap / row.stdError),
  );
  return Math.max(...gaps.map(Math.abs));
}
