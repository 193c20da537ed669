/** Test functions of Moré, Garbow and Hillstrom (1981), each a sum of squares, with their starts and published minima. */
export interface TestProblem {
  readonly name: string;
  readonly residuals: (x: number[]) => number[];
  /** Given where the problem is too ill-conditioned for second differences of values. */
  readonly gradient?: (x: number[]) => number[];
  readonly start: number[];
  /** The global minimum first, then any local one that the paper lists. */
  readonly minima: number[];
}

const { exp, sqrt, sin, cos, log, abs, atan, PI } = Math;
const upTo = (count: number, term: (i: number) => number): number[] =>
  Array.from({ length: count }, (_, i) => term(i + 1));
const sum = (values: number[]): number => values.reduce((total, x) => total + x, 0);
export const sumOfSquares = (values: number[]): number => sum(values.map((x) => x * x));

const problem = (
  name: string,
  start: number[],
  minima: number[],
  residuals: TestProblem["residuals"],
): TestProblem => ({ name, start, minima, residuals });

const bard = [0.14, 0.18, 0.22, 0.25, 0.29, 0.32, 0.35, 0.39, 0.37, 0.58, 0.73, 0.96, 1.34, 2.1, 4.39];
const bell = [0.0009, 0.0044, 0.0175, 0.054, 0.1295, 0.242, 0.3521, 0.3989];
const meyer = [34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744, 8261, 7030, 6005, 5147, 4427, 3820, 3307, 2872];
const rates = [0.1957, 0.1947, 0.1735, 0.16, 0.0844, 0.0627, 0.0456, 0.0342, 0.0323, 0.0235, 0.0246];
const doses = [4, 2, 1, 0.5, 0.25, 0.167, 0.125, 0.1, 0.0833, 0.0714, 0.0625];

const meyerResiduals = ([a, b, c]: number[]): number[] => meyer.map((y, i) => a * exp(b / (50 + 5 * i + c)) - y);

function meyerGradient([a, b, c]: number[]): number[] {
  const terms = meyerResiduals([a, b, c]).map((residual, i) => {
    const t = 50 + 5 * i + c;
    return [1, a / t, (-a * b) / t ** 2].map((factor) => 2 * residual * exp(b / t) * factor);
  });
  return [0, 1, 2].map((j) => sum(terms.map((term) => term[j])));
}

export const problems: TestProblem[] = [
  problem("Rosenbrock", [-1.2, 1], [0], ([a, b]) => [10 * (b - a * a), 1 - a]),
  problem("Freudenstein and Roth", [0.5, -2], [0, 48.9842], ([a, b]) => [
    -13 + a + ((5 - b) * b - 2) * b,
    -29 + a + ((b + 1) * b - 14) * b,
  ]),
  problem("Powell badly scaled", [0, 1], [0], ([a, b]) => [1e4 * a * b - 1, exp(-a) + exp(-b) - 1.0001]),
  problem("Brown badly scaled", [1, 1], [0], ([a, b]) => [a - 1e6, b - 2e-6, a * b - 2]),
  problem("Beale", [1, 1], [0], ([a, b]) => [1.5, 2.25, 2.625].map((y, i) => y - a * (1 - b ** (i + 1)))),
  problem("Jennrich and Sampson", [0.3, 0.4], [124.362], ([a, b]) =>
    upTo(10, (i) => 2 + 2 * i - exp(i * a) - exp(i * b)),
  ),
  problem("helical valley", [-1, 0, 0], [0], ([a, b, c]) => [
    10 * (c - 10 * (atan(b / a) / (2 * PI) + (a < 0 ? 0.5 : 0))),
    10 * (sqrt(a * a + b * b) - 1),
    c,
  ]),
  problem("Bard", [1, 1, 1], [8.21487e-3], ([a, b, c]) =>
    upTo(15, (i) => bard[i - 1] - a - i / ((16 - i) * b + Math.min(i, 16 - i) * c)),
  ),
  problem("Gaussian", [0.4, 1, 0], [1.12793e-8], ([a, b, c]) =>
    upTo(15, (i) => a * exp((-b * ((8 - i) / 2 - c) ** 2) / 2) - bell[7 - abs(8 - i)]),
  ),
  { ...problem("Meyer", [0.02, 4000, 250], [87.9458], meyerResiduals), gradient: meyerGradient },
  problem("Gulf", [5, 2.5, 0.15], [0], ([a, b, c]) =>
    upTo(99, (i) => exp(-(abs(25 + (-50 * log(i / 100)) ** (2 / 3) - b) ** c) / a) - i / 100),
  ),
  problem("Box", [0, 10, 20], [0], ([a, b, c]) =>
    upTo(10, (i) => exp(-0.1 * i * a) - exp(-0.1 * i * b) - c * (exp(-0.1 * i) - exp(-i))),
  ),
  problem("Powell singular", [3, -1, 0, 1], [0], ([a, b, c, d]) => [
    a + 10 * b,
    sqrt(5) * (c - d),
    (b - 2 * c) ** 2,
    sqrt(10) * (a - d) ** 2,
  ]),
  problem("Wood", [-3, -1, -3, -1], [0], ([a, b, c, d]) => [
    10 * (b - a * a),
    1 - a,
    sqrt(90) * (d - c * c),
    1 - c,
    sqrt(10) * (b + d - 2),
    (b - d) / sqrt(10),
  ]),
  problem("Kowalik and Osborne", [0.25, 0.39, 0.415, 0.39], [3.07505e-4], ([a, b, c, d]) =>
    doses.map((u, i) => rates[i] - (a * u * (u + b)) / (u * (u + c) + d)),
  ),
  problem("Brown and Dennis", [25, 5, -5, -1], [85822.2], ([a, b, c, d]) =>
    upTo(20, (i) => (a + (i / 5) * b - exp(i / 5)) ** 2 + (c + d * sin(i / 5) - cos(i / 5)) ** 2),
  ),
  problem("Biggs", [1, 2, 1, 1, 1, 1], [0, 5.65565e-3], ([a, b, c, d, e, f]) =>
    upTo(
      13,
      (i) =>
        c * exp(-0.1 * i * a) -
        d * exp(-0.1 * i * b) +
        f * exp(-0.1 * i * e) -
        exp(-0.1 * i) +
        5 * exp(-i) -
        3 * exp(-0.4 * i),
    ),
  ),
  problem("Watson", [0, 0, 0, 0, 0, 0], [2.28767e-3], (x) => [
    ...upTo(
      29,
      (i) => sum(x.map((v, j) => j * v * (i / 29) ** (j - 1))) - sum(x.map((v, j) => v * (i / 29) ** j)) ** 2 - 1,
    ),
    x[0],
    x[1] - x[0] ** 2 - 1,
  ]),
  problem(
    "extended Rosenbrock",
    upTo(8, (i) => (i % 2 ? -1.2 : 1)),
    [0],
    (x) => x.map((v, i) => (i % 2 ? 10 * (v - x[i - 1] ** 2) : 1 - v)),
  ),
  problem("penalty I", [1, 2, 3, 4], [2.24997e-5], (x) => [
    ...x.map((v) => sqrt(1e-5) * (v - 1)),
    sumOfSquares(x) - 0.25,
  ]),
  problem(
    "variably dimensioned",
    upTo(6, (i) => 1 - i / 6),
    [0],
    (x) => {
      const total = sum(x.map((v, j) => (j + 1) * (v - 1)));
      return [...x.map((v) => v - 1), total, total ** 2];
    },
  ),
  problem(
    "Broyden tridiagonal",
    upTo(6, () => -1),
    [0],
    (x) => x.map((v, i) => (3 - 2 * v) * v - (x[i - 1] ?? 0) - 2 * (x[i + 1] ?? 0) + 1),
  ),
];
