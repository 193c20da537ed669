import { normalCdf, normalQuantile } from "./distributions";
import { sumOf, sumOfProducts } from "./sums";

// The approximations of Royston (1992), "Approximating the Shapiro-Wilk W-test for non-normality".

const polynomial = (x: number, coefficients: readonly number[]): number =>
  coefficients.reduceRight((sum, coefficient) => sum * x + coefficient, 0);

const squaredLength = (values: Float64Array): number => sumOfProducts(values, 0, values, 0, values.length);

/** What is added to the largest and the second largest normal score, in powers of 1 / √n. */
const END_CORRECTIONS = [
  [0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056],
  [0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
];

/** The weights of the order statistics. Their squares sum to 1. */
function weightsOf(n: number): Float64Array {
  const scores = Float64Array.from({ length: n }, (_, i) => normalQuantile((i + 0.625) / (n + 0.25)));
  const length = Math.sqrt(squaredLength(scores));
  const ends = Float64Array.from(
    END_CORRECTIONS.slice(0, n > 5 ? 2 : Number(n > 3)),
    (correction, i) => scores[n - 1 - i] / length + polynomial(1 / Math.sqrt(n), correction),
  );
  const scale = Math.sqrt((1 - 2 * squaredLength(ends)) / squaredLength(scores.subarray(ends.length, n - ends.length)));
  const weights = scores.map((score) => score * scale);
  ends.forEach((weight, i) => ([weights[i], weights[n - 1 - i]] = [-weight, weight]));
  return weights;
}

function tailOf(w: number, n: number): number {
  if (n === 3) return Math.max(0, (6 * Math.asin(Math.sqrt(w))) / Math.PI - 2);
  const y = Math.log1p(-w);
  const [normal, mean, logDeviation] =
    n <= 11
      ? [
          -Math.log(0.459 * n - 2.273 - y),
          polynomial(n, [0.544, -0.39978, 0.025054, -0.0006714]),
          polynomial(n, [1.3822, -0.77857, 0.062767, -0.0020322]),
        ]
      : [
          y,
          polynomial(Math.log(n), [-1.5861, -0.31082, -0.083751, 0.0038915]),
          polynomial(Math.log(n), [-0.4803, -0.082676, 0.0030302]),
        ];
  return normalCdf((mean - normal) / Math.exp(logDeviation));
}

/** Shapiro and Wilk's test that 3 to 5,000 values are normal. */
export function shapiroWilk(values: Float64Array): { w: number; pValue: number } {
  const n = values.length;
  const mean = sumOf(values) / n;
  const sorted = values.map((value) => value - mean).sort();
  const w = Math.min(1, sumOfProducts(weightsOf(n), 0, sorted, 0, n) ** 2 / squaredLength(sorted));
  return { w, pValue: tailOf(w, n) };
}
