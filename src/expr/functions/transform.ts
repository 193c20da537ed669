import type { Context } from "../../context";
import { lengthOf, type MatrixColumn } from "../../data/column";
import { numberText } from "../../data/number-text";
import { deparse } from "../../parser/deparse";
import { name, type Expr } from "../../parser/expr";
import { askMoments, momentsOf, type Learning, type Moments } from "../learning";
import { computeColumns } from "../machine";
import { sizeOf } from "./coerce";
import type { Arguments, VectorFunction } from "./vector-function";

/** The columns of a matrix, as row-wise expressions of primitives. */
export interface BasisExpansion {
  readonly columns: readonly Expr[];
  readonly names?: readonly string[];
  readonly boundary?: Boundary;
}

/** The values of `expr` between which a basis is sound. Beyond them it is a wild extrapolation. */
export interface Boundary {
  readonly expr: Expr;
  readonly low: number;
  readonly high: number;
}

/** The warning that some values lie outside the boundary of the term `label`. */
export function warnOfExtrapolation(label: string, { low, high }: Boundary, context: Context): void {
  const range = [low, high].map((end) => numberText(Number(end.toPrecision(7)))).join(" to ");
  context.warn(
    "extrapolation",
    `Some values lie beyond the boundary knots of ${label}, ${range}, where its polynomials are unreliable. ns() goes on in a straight line.`,
  );
}

/** How a transform reaches the rows that it learns from. */
export interface TrainingRows {
  /** The columns of an argument that holds numbers for each row. */
  basisOf(argument: Expr): BasisExpansion;
  isScalar(argument: Expr): boolean;
  /** All values of a column at once. Rows that are not in memory refuse, and suggest `wayOut`. */
  values(column: Expr, wayOut: string): Float64Array;
}

/** A function that learns constants from all rows, and is row-wise from then on. */
export interface Transform {
  readonly parameters: readonly string[];
  learn(args: Arguments, rows: TrainingRows): Learning<BasisExpansion>;
}

/** The moments of a variable that a transform cannot use unless it has values and all are finite. */
export function* finiteMoments(args: Arguments, column: Expr): Learning<Moments> {
  const [moments] = yield* askMoments(column);
  if (Number.isFinite(moments.max - moments.min)) return moments;
  throw args.error(
    `needs finite numbers, but ${deparse(args.expr("x"))} has ${moments.count ? "an infinite one" : "none"}.`,
  );
}

/** A transform as a function of a script: it learns from its argument, and transforms that. */
export function asVectorFunction({ parameters, learn }: Transform): VectorFunction {
  return {
    parameters,
    apply(args): MatrixColumn {
      const inputs = new Map<string, Float64Array>();
      const rowCount = lengthOf(args.column("x"));
      if (sizeOf(args.column("x")) === 0) throw args.error("needs some values.");
      const compute = (exprs: Expr[]): Float64Array[] => {
        args.context.allocate(rowCount * exprs.length);
        return computeColumns(exprs, inputs, rowCount);
      };
      const learning = learn(args, {
        basisOf(argument) {
          const value = args.valueOf(argument);
          if (!value || lengthOf(value) !== rowCount) throw args.error("needs variables of one length.");
          const columns = (value.kind === "matrix" ? value.columns : [args.numbersOf(value, argument)]).map(
            (values) => {
              const key = `column${inputs.size}`;
              inputs.set(key, values);
              return name(key);
            },
          );
          return { columns, names: value.kind === "matrix" ? value.columnNames : undefined };
        },
        isScalar: (argument) => sizeOf(args.valueOf(argument) ?? args.column("x")) === 1,
        values: (column) => compute([column])[0],
      });
      let step = learning.next([]);
      while (!step.done) step = learning.next(compute(step.value.map(({ expr }) => expr)).map(momentsOf));
      return { kind: "matrix", rowCount, columns: compute([...step.value.columns]), columnNames: step.value.names };
    },
  };
}
