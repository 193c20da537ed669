import { expect, it } from "vitest";
import { differentiate } from "../../src/expr/differentiate";
import { computeColumns } from "../../src/expr/machine";
import { template } from "../../src/expr/substitute";
import type { Expr } from "../../src/parser/expr";

type Point = Record<string, number>;

/** What is left of a derivative that is all but 0, once terms of order 1 have cancelled in it. */
const ROUNDING = 1e-13;

const valueAt = (expr: Expr, point: Point): number => computeColumns([expr], new Map(Object.entries(point)), 1)[0][0];

/** Holds each derivative to the third order against a five-point difference of the one before it. */
function expectDerivatives(expr: Expr, point: Point, steps: Point, order = 1): void {
  for (const [variable, step] of Object.entries(steps)) {
    const derivative = differentiate(expr, variable);
    const at = (k: number): number => valueAt(expr, { ...point, [variable]: point[variable] + k * step });
    const change = (8 * (at(1) - at(-1)) - at(2) + at(-2)) / 12;
    const error = Math.abs(valueAt(derivative, point) * step - change);
    expect(error, `order ${order} in ${variable}`).toBeLessThanOrEqual(
      1e-6 * Math.abs(change) + 1e-9 * Math.abs(at(0)) + ROUNDING,
    );
    if (order < 3) expectDerivatives(derivative, point, steps, order + 1);
  }
}

const stepOf = (shape: number): number => (0.002 * shape) / Math.sqrt(1 + shape);

it.each([
  [0.3, 0.2],
  [1, 3],
  [5, 3],
  [2.5, 1],
  [800, 2],
  [1e-30, 4],
  [1010, 1000],
  [990, 1000],
])("differentiates the incomplete gamma function at %d with the shape %d", (x, a) => {
  for (const tail of ["logpgamma(x, a)", "logpgammaupper(x, a)"])
    expectDerivatives(template(tail), { x, a }, { x: stepOf(x) / 10, a: stepOf(a) / 10 });
});

it.each([
  [0.3, 2, 3],
  [0.9, 2, 3],
  [0.5, 0.3, 0.4],
  [0.2, 1, 1],
  [0.01, 40, 5],
  [0.41, 400, 600],
])("differentiates the incomplete beta function at %d with the shapes %d and %d", (x, a, b) => {
  for (const tail of ["logpbeta(x, a, b)", "logpbetaupper(x, a, b)"])
    expectDerivatives(template(tail), { x, a, b }, { x: 1e-4 * x, a: stepOf(a), b: stepOf(b) });
});

it.each([
  [-2, 4],
  [0.4, 1],
  [3, 30],
  [-3, 2e4],
  [-50, 2.5],
])("differentiates Student's tail at %d on %d degrees of freedom", (t, df) => {
  expectDerivatives(template("logpt(t, df)"), { t, df }, { t: 1e-3, df: stepOf(df) });
});

it("keeps the slope of Student's t in huge degrees of freedom", () => {
  // To the first order in 1 / df, the density is φ(t) (1 + (t⁴ - 2t² - 1) / 4df) and its integral Φ(t) - φ(t) (t³ + t) / 4df.
  const [t, df] = [-2, 1e9];
  const slope = (formula: string): number => -4 * df * df * valueAt(differentiate(template(formula), "df"), { t, df });
  expect(slope("logdt(t, df)")).toBeCloseTo(t ** 4 - 2 * t * t - 1, 4);
  expect(slope("logpt(t, df)")).toBeCloseTo(
    -valueAt(template("exp(logdt(t, Inf) - logpnorm(t))"), { t }) * (t ** 3 + t),
    4,
  );
});
