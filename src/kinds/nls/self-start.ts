import { TildefitError } from "../../errors";
import { matchArguments } from "../../expr/arguments";
import { computeColumns } from "../../expr/machine";
import { template } from "../../expr/substitute";
import { DenseCurvature } from "../../linalg/curvature";
import { dot } from "../../optim/solver";
import type { Expr } from "../../parser/expr";

/** One of R's self-starting curves. It is linear in the parameters that have no `candidates`. */
interface Curve {
  readonly parameters: string;
  readonly formula: string;
  /** Values to try, from the input's quantiles. */
  readonly candidates: Readonly<Record<string, (quantile: (p: number) => number) => number[]>>;
}

type Candidates = Curve["candidates"][string];

const POWERS = [-4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6].map((power) => 2 ** power);
const places: Candidates = (quantile) => [0, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1].map(quantile);
const lengths: Candidates = (quantile) => POWERS.map((power) => (quantile(1) - quantile(0)) / power);
const eitherWay: Candidates = (quantile) => lengths(quantile).flatMap((length) => [length, -length]);
const logRates: Candidates = (quantile) => lengths(quantile).map((length) => -Math.log(length));

const CURVES: Readonly<Record<string, Curve>> = {
  SSasymp: {
    parameters: "input, Asym, R0, lrc",
    formula: "Asym + (R0 - Asym) * exp(-exp(lrc) * input)",
    candidates: { lrc: logRates },
  },
  SSasympOrig: {
    parameters: "input, Asym, lrc",
    formula: "-Asym * expm1(-exp(lrc) * input)",
    candidates: { lrc: logRates },
  },
  SSbiexp: {
    parameters: "input, A1, lrc1, A2, lrc2",
    formula: "A1 * exp(-exp(lrc1) * input) + A2 * exp(-exp(lrc2) * input)",
    // The faster decay comes first, and wins the tie with its mirror image.
    candidates: { lrc1: (quantile) => logRates(quantile).reverse(), lrc2: logRates },
  },
  SSfpl: {
    parameters: "input, A, B, xmid, scal",
    formula: "A + (B - A) * logistic((input - xmid) / scal)",
    candidates: { xmid: places, scal: lengths },
  },
  SSgompertz: {
    parameters: "input, Asym, b2, b3",
    formula: "Asym * exp(-b2 * b3^input)",
    candidates: { b2: () => POWERS, b3: (quantile) => eitherWay(quantile).map((length) => Math.exp(-1 / length)) },
  },
  SSlogis: {
    parameters: "input, Asym, xmid, scal",
    formula: "Asym * logistic((input - xmid) / scal)",
    candidates: { xmid: places, scal: eitherWay },
  },
  SSmicmen: { parameters: "input, Vm, K", formula: "Vm * input / (K + input)", candidates: { K: lengths } },
};

/** The call of a self-starting curve. */
export interface SelfStart {
  readonly curve: Curve;
  /** The curve written out. */
  readonly expr: Expr;
  readonly input: Expr;
  /** What the call gives for each of the curve's parameters, in its order. */
  readonly args: ReadonlyMap<string, Expr>;
}

export function selfStartOf(expr: Expr): SelfStart | undefined {
  if (expr.kind !== "call" || !Object.hasOwn(CURVES, expr.name)) return undefined;
  const curve = CURVES[expr.name];
  const parameters = curve.parameters.split(", ");
  const { named } = matchArguments(expr, parameters);
  const [[, input], ...args] = parameters.map((parameter): [string, Expr] => {
    const arg = named.get(parameter);
    if (arg) return [parameter, arg];
    throw new TildefitError("bad-argument", `${expr.name}() needs the argument "${parameter}".`, { at: expr.at });
  });
  return { curve, input, args: new Map(args), expr: template(curve.formula, Object.fromEntries(named)) };
}

/** The best of a grid of the nonlinear parameters, with the linear ones fitted at each (Golub and Pereyra, 1973). */
export function startOf({ curve, args }: SelfStart, input: Float64Array, y: Float64Array): Float64Array {
  const { candidates } = curve;
  const sorted = input.toSorted();
  const quantile = (p: number): number => sorted[Math.round(p * (sorted.length - 1))];
  const grid = Object.entries(candidates).reduce<[string, number][][]>(
    (points, [parameter, values]) =>
      points.flatMap((point) => values(quantile).map((value) => [...point, [parameter, value] as [string, number]])),
    [[]],
  );
  const linear = [...args.keys()].filter((parameter) => !candidates[parameter]);
  const formula = [template(curve.formula)];
  let best = { explained: -Infinity, values: new Map<string, number>() };
  for (const point of grid) {
    const columns = linear.map((own) => {
      const units = linear.map((parameter) => [parameter, Number(parameter === own)] as const);
      return computeColumns(
        formula,
        new Map<string, number | Float64Array>([...point, ...units, ["input", input]]),
        y.length,
      )[0];
    });
    const products = Float64Array.from(columns, (column) => dot(column, y));
    const normal = Float64Array.from(columns.flatMap((left) => columns.map((right) => dot(left, right))));
    const fitted = DenseCurvature.of(normal).solve(products);
    const explained = dot(fitted, products);
    if (explained > best.explained + 1e-10 * explained)
      best = {
        explained,
        values: new Map([...point, ...linear.map((parameter, j) => [parameter, fitted[j]] as const)]),
      };
  }
  return Float64Array.from(args.keys(), (parameter) => best.values.get(parameter) ?? 1);
}
