import { checkLimit } from "../../limits";
import { call, number, type Expr } from "../../parser/expr";
import { askMoments, together, type Learning } from "../learning";
import { finiteMoments, type Transform } from "./transform";
import type { Arguments } from "./vector-function";

/** R's `scale`. */
export const scale: Transform = {
  parameters: ["x", "center", "scale"],
  *learn(args, rows) {
    const { columns, names } = rows.basisOf(args.expr("x"));
    const [centers, scales] = ["center", "scale"].map((parameter) => {
      if ((args.optional(parameter)?.kind ?? "logical") === "logical") return args.flag(parameter, true);
      const given = args.numbers(parameter);
      if (given.length !== columns.length) throw args.error(`needs one "${parameter}" for each column.`);
      return given;
    });
    function* standardize(column: Expr, index: number): Learning<Expr> {
      const { sum, count, squares } = yield* finiteMoments(args, column);
      const center = typeof centers === "boolean" ? +centers * (sum / count) : centers[index];
      const centered = center === 0 ? column : call("-", column, number(center));
      if (scales === false) return centered;
      const rootMeanSquare = Math.sqrt((squares + count * (sum / count - center) ** 2) / Math.max(count - 1, 1));
      const divisor = scales === true ? rootMeanSquare : scales[index];
      if (divisor === 0 && columns.length === 1) throw args.error("cannot scale a variable that never varies.");
      return call("/", centered, number(divisor));
    }
    return { columns: yield* together(columns.map(standardize)), names };
  },
};

/**
 * The polynomials of degree 1 and up that are orthonormal over the rows, by the three-term recurrence
 * (Kennedy and Gentle, 1980, pp. 343-4). Each is normalised at once, so that no power of the units overflows.
 */
function* orthogonalPowers(args: Arguments, x: Expr, degree: number): Learning<Expr[]> {
  const { sum, count, squares } = yield* finiteMoments(args, x);
  const centered = call("-", x, number(sum / count));
  const powers: Expr[] = [number(1 / Math.sqrt(count))];
  let [shift, norm] = [0, 0];
  for (let k = 1; k <= degree; k++) {
    const raised = call("*", k === 1 ? centered : call("-", centered, number(shift)), powers[k - 1]);
    const next = k === 1 ? raised : call("-", raised, call("*", number(norm), powers[k - 2]));
    const square = call("*", next, next);
    const [total, weighted] = yield* askMoments(square, ...(k < degree ? [call("*", centered, square)] : []));
    if (k >= count || !(squares > 0 && total.sum > (1e-16 * squares) / count)) {
      throw args.error(`needs more distinct values than its degree, ${degree}.`);
    }
    [shift, norm] = [weighted?.sum / total.sum, Math.sqrt(total.sum)];
    powers.push(call("/", next, number(norm)));
  }
  return powers.slice(1);
}

/** Every way to give `count` variables powers that add up to at most `degree`, the first varying fastest. */
function exponents(args: Arguments, count: number, degree: number): number[][] {
  let found: number[][] = [[]];
  for (let variable = 0; variable < count; variable++) {
    found = found.flatMap((later) => {
      const room = later.reduce((left, power) => left - power, degree);
      return Array.from({ length: room + 1 }, (_, power) => [power, ...later]);
    });
    checkLimit(args.context.limits, "modelColumns", found.length - 1, "columns in poly()");
  }
  return found.slice(1);
}

/** Above this, a polynomial is no longer determined by numbers of double precision. */
const HIGHEST_DEGREE = 50;

/** R's `poly`, of one variable or several. */
export const poly: Transform = {
  parameters: ["x", "...", "degree", "raw", "simple"],
  *learn(args, rows) {
    const stray = args.extras.find(({ name }) => name !== undefined);
    if (stray) throw args.error(`has no argument "${stray.name}".`);
    const others = args.extras.map(({ expr }) => expr);
    const written = others.length === 1 && rows.isScalar(others[0]) ? args.valueOf(others.splice(0)[0]) : null;
    const degree = written ? args.numbersOf(written)[0] : args.number("degree", 1);
    if (!Number.isInteger(degree) || degree < 1 || degree > HIGHEST_DEGREE) {
      throw args.error(`needs a whole degree from 1 to ${HIGHEST_DEGREE}, not ${degree}.`);
    }
    const variables = [args.expr("x"), ...others].flatMap((argument) => rows.basisOf(argument).columns);
    const terms = exponents(args, variables.length, degree);
    const powers = args.flag("raw")
      ? variables.map((x) => Array.from({ length: degree }, (_, k) => (k === 0 ? x : call("^", x, number(k + 1)))))
      : yield* together(variables.map((x) => orthogonalPowers(args, x, degree)));
    const columns = terms.map((term) =>
      term
        .flatMap((power, variable) => (power > 0 ? [powers[variable][power - 1]] : []))
        .reduce((a, b) => call("*", a, b)),
    );
    return { columns, names: terms.map((term) => term.join(".")) };
  },
};
