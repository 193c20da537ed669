import { checkLimit } from "../../limits";
import { deparse } from "../../parser/deparse";
import { call, number, type Expr } from "../../parser/expr";
import type { Learning } from "../learning";
import { tabulate } from "./coerce";
import { orthogonalComplement } from "./complement";
import { quantilesOf } from "./quantile";
import {
  finiteMoments,
  warnOfExtrapolation,
  type BasisExpansion,
  type TrainingRows,
  type Transform,
} from "./transform";
import type { Arguments } from "./vector-function";

const HIGHEST_DEGREE = 20;

interface Knots {
  readonly x: Expr;
  readonly low: number;
  readonly high: number;
  readonly interior: readonly number[];
  /** Whether some rows lie outside the boundary. */
  readonly isExceeded: boolean;
}

/** `fixedColumns` is the number of columns that the spline has with no interior knot. */
function* learnKnots(args: Arguments, rows: TrainingRows, fixedColumns: number): Learning<Knots> {
  const [x, second] = rows.basisOf(args.expr("x")).columns;
  if (second) throw args.error("takes one variable.");
  const range = yield* finiteMoments(args, x);
  const boundary = args.optional("Boundary.knots") ? args.numbers("Boundary.knots").toSorted() : [range.min, range.max];
  const [low, high] = boundary;
  if (boundary.length !== 2 || !(low < high) || !Number.isFinite(high - low)) {
    throw args.error("needs two different boundary knots, and so a variable that varies.");
  }
  const isExceeded = range.min < low || range.max > high;
  if (args.optional("knots")) {
    const interior = [...args.numbers("knots").toSorted()];
    checkLimit(args.context.limits, "modelColumns", interior.length, "knots");
    const outside = interior.find((knot) => !(knot >= low && knot <= high));
    if (outside !== undefined) throw args.error(`has the knot ${outside} outside its boundary, ${low} to ${high}.`);
    return { x, low, high, interior, isExceeded };
  }
  const df = args.count("df", 1, fixedColumns);
  checkLimit(args.context.limits, "modelColumns", df, `columns in ${args.call.name}()`);
  if (df < fixedColumns)
    args.context.warn("formula", `In ${args.call.name}(), df = ${df} is too small, so ${fixedColumns} is used.`);
  const count = Math.max(df - fixedColumns, 0);
  if (count === 0) return { x, low, high, interior: [], isExceeded };
  const values = rows.values(x, `Give the knots instead of df, as in ${args.call.name}(x, knots = c(…)).`);
  const allInside = range.missing === 0 && !isExceeded;
  const inside = allInside ? values.slice() : values.filter((value) => value >= low && value <= high);
  if (inside.length === 0) throw args.error("has no values between its boundary knots.");
  const quantiles = quantilesOf(
    inside,
    Array.from({ length: count }, (_, k) => (k + 1) * (1 / (count + 1))),
  );
  return { x, low, high, interior: moveInside(args, quantiles, low, high), isExceeded };
}

/** Many tied values can put a quantile on the boundary. As in R, it moves an eighth of the way to the next knot. */
function moveInside(args: Arguments, knots: number[], low: number, high: number): number[] {
  if (knots.every((knot) => knot > low && knot < high)) return knots;
  const above = knots.find((knot) => knot > low);
  if (above === undefined || !(knots[0] < high)) {
    throw args.error("finds all its knots on the boundary, as so many values are tied there. Give the knots.");
  }
  args.context.warn("formula", `In ${args.call.name}(), knots that fell on the boundary were moved inside.`);
  const raised = knots.map((knot) => (knot === low ? low + (above - low) / 8 : knot));
  const below = raised.findLast((knot) => knot < high) ?? low;
  return raised.map((knot) => (knot === high ? high - (high - below) / 8 : knot));
}

function knotSequence({ low, high, interior }: Knots, degree: number): number[] {
  return [...Array<number>(degree + 1).fill(low), ...interior, ...Array<number>(degree + 1).fill(high)];
}

function sum(terms: readonly (Expr | undefined)[]): Expr | undefined {
  const present = terms.filter((term) => term !== undefined);
  return present.length > 0 ? present.reduce((a, b) => call("+", a, b)) : undefined;
}

/**
 * The B-splines of `x`, by the recurrence of Cox and de Boor (de Boor, A Practical Guide to Splines, ch. X). Beyond
 * the boundary, the outermost pieces go on. A spline that is zero everywhere is left `undefined`.
 */
function bSplines(x: Expr, knots: Knots, degree: number): (Expr | undefined)[] {
  const sequence = knotSequence(knots, degree);
  const past = new Map(sequence.map((knot) => [knot, call("-", x, number(knot))]));
  const reached = new Map<number, Expr>(sequence.map((knot) => [knot, call(">=", x, number(knot))]));
  reached.set(knots.low, number(1)).set(knots.high, number(0));
  let splines = sequence.slice(1).map((to, i): Expr | undefined => {
    return to > sequence[i] ? call("-", reached.get(sequence[i])!, reached.get(to)!) : undefined;
  });
  for (let k = 1; k <= degree; k++) {
    const shares = splines.map((spline, i) => spline && call("*", spline, number(1 / (sequence[i + k] - sequence[i]))));
    splines = shares.slice(1).map((falling, i) => {
      const rising = shares[i] && call("*", past.get(sequence[i])!, shares[i]);
      return falling ? call("-", rising ?? number(0), call("*", past.get(sequence[i + k + 1])!, falling)) : rising;
    });
  }
  return splines;
}

/** A derivative of each cubic B-spline at the left or right boundary. */
function boundaryDerivatives(knots: Knots, end: "low" | "high", order: number): Float64Array {
  const sequence = knotSequence(knots, 3);
  // On the boundary, one spline of any degree is 1 and the others are 0. Each differentiation then adds a degree.
  const only = end === "low" ? sequence.lastIndexOf(knots.low) - 3 + order : sequence.indexOf(knots.high) - 1;
  let values = tabulate(sequence.length - 4 + order, (i) => +(i === only));
  for (let k = 4 - order; k <= 3; k++) {
    const shares = values.map((value, i) => (value === 0 ? 0 : (k * value) / (sequence[i + k] - sequence[i])));
    values = shares.subarray(1).map((next, i) => shares[i] - next);
  }
  return values;
}

function numbered(x: Expr, columns: readonly (Expr | undefined)[]): BasisExpansion {
  return {
    columns: columns.map((column) => column ?? call("*", x, number(0))),
    names: columns.map((_, i) => `${i + 1}`),
  };
}

/** R's `bs`: a basis of B-splines. */
export const bs: Transform = {
  parameters: ["x", "df", "knots", "degree", "intercept", "Boundary.knots"],
  *learn(args, rows) {
    const [degree, intercept] = [args.count("degree", 1, 3), args.flag("intercept")];
    if (degree > HIGHEST_DEGREE) throw args.error(`takes a degree of at most ${HIGHEST_DEGREE}.`);
    const knots = yield* learnKnots(args, rows, degree + +intercept);
    const boundary = { expr: knots.x, low: knots.low, high: knots.high };
    if (knots.isExceeded) warnOfExtrapolation(deparse(args.call), boundary, args.context);
    return { ...numbered(knots.x, bSplines(knots.x, knots, degree).slice(intercept ? 0 : 1)), boundary };
  },
};

/** R's `ns`: the cubic B-splines' combinations that have no curvature at the boundary, and are straight beyond it. */
export const ns: Transform = {
  parameters: ["x", "df", "knots", "intercept", "Boundary.knots"],
  *learn(args, rows) {
    const skipped = args.flag("intercept") ? 0 : 1;
    const knots = yield* learnKnots(args, rows, 2 - skipped);
    const { x, low, high } = knots;
    const atEnds = (order: number): Float64Array[] =>
      (["low", "high"] as const).map((end) => boundaryDerivatives(knots, end, order).subarray(skipped));
    const combinations = orthogonalComplement(atEnds(2));
    if (!combinations) throw args.error("needs its knots inside the boundary.");
    const splines = bSplines(call("pmin", call("pmax", x, number(low)), number(high)), knots, 3).slice(skipped);
    const overshoots = [
      call("pmin", call("-", x, number(low)), number(0)),
      call("pmax", call("-", x, number(high)), number(0)),
    ];
    const times = (term: Expr | undefined, weight: number): Expr | undefined =>
      term && weight !== 0 ? call("*", term, number(weight)) : undefined;
    const slopes = atEnds(1);
    const columns = combinations.map((weights) =>
      sum([
        ...splines.map((spline, i) => times(spline, weights[i])),
        ...overshoots.map((overshoot, end) =>
          times(
            overshoot,
            slopes[end].reduce((total, slope, i) => total + slope * weights[i], 0),
          ),
        ),
      ]),
    );
    return numbered(x, columns);
  },
};
