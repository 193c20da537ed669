import type { Column } from "../../data/column";
import { crossInto } from "../../numeric/products";
import { centred, completeCases, hasMissing } from "../../numeric/samples";
import { checkChoice } from "../../suggest";
import { numbers, splitColumns, tabulate } from "./coerce";
import { ranksOf } from "./ordering";
import type { Arguments } from "./vector-function";

type Columns = readonly Float64Array[];

interface Method {
  /** Correlations, and not covariances. */
  readonly scaled: boolean;
  readonly byRanks: boolean;
  readonly tick: () => void;
}

/** The covariance or correlation of each of `left` with each of `right`, as a column for each of `right`. */
function between(left: Columns, right: Columns, { scaled, byRanks, tick }: Method): Float64Array[] {
  const deviations = (values: Float64Array): Float64Array => {
    tick();
    return centred(byRanks && !hasMissing(values) ? ranksOf(numbers(values)) : values);
  };
  const products = (a: Columns, b: Columns): Float64Array[] => {
    const out = splitColumns(new Float64Array(a.length * b.length), a.length, b.length);
    crossInto(out, a, b, tick);
    return out;
  };
  // Squares are summed just as products are, so that a column's correlation with itself is exactly 1.
  const squares = (columns: Columns): number[] =>
    scaled ? columns.map((values) => [values]).map((one) => products(one, one)[0][0]) : [];
  const a = left.map(deviations);
  const b = right === left ? a : right.map(deviations);
  const squaresA = squares(a);
  const squaresB = b === a ? squaresA : squares(b);
  const count = a[0]?.length ?? 0;
  return products(a, b).map((column, j) =>
    column.map((sum, i) => (count < 2 ? NaN : sum / (scaled ? Math.sqrt(squaresA[i] * squaresB[j]) : count - 1))),
  );
}

/** The same, over the rows in which no column is missing. */
function betweenComplete(left: Columns, right: Columns, method: Method): Float64Array[] {
  const kept = completeCases(right === left ? left : [...left, ...right]);
  return right === left
    ? between(kept, kept, method)
    : between(kept.slice(0, left.length), kept.slice(left.length), method);
}

/** Covariances or correlations of two vectors, or of the columns of matrices. */
export function association(args: Arguments, scaled: boolean): Column {
  const [x, y = x] = [args.column("x"), args.optional("y")];
  const columnsOf = (side: Column): Columns => (side.kind === "matrix" ? side.columns : [args.numbersOf(side)]);
  const left = columnsOf(x);
  const right = y === x ? left : columnsOf(y);
  if (right[0]?.length !== left[0]?.length) throw args.error("needs vectors of one length.");
  const use = args.text("use", args.flag("na.rm") ? "complete.obs" : "everything");
  const uses = ["everything", "complete.obs", "pairwise.complete.obs"];
  const missing = checkChoice("use", uses.find((choice) => choice.startsWith(use)) ?? use, uses);
  const byRanks = checkChoice("method", args.text("method", "pearson"), ["pearson", "spearman"]) === "spearman";
  args.context.allocate(left.length * right.length);
  const method: Method = { scaled, byRanks, tick: () => args.context.tick() };
  const columns =
    missing === "pairwise.complete.obs" && [...left, ...right].some(hasMissing)
      ? right.map((b) => tabulate(left.length, (index) => betweenComplete([left[index]], [b], method)[0][0]))
      : (missing === "complete.obs" ? betweenComplete : between)(left, right, method);
  if (x.kind !== "matrix" && y.kind !== "matrix") return numbers(columns[0]);
  // As in R, a matrix's own correlations have 1 on the diagonal, even for a column that is constant or has gaps.
  if (scaled && !args.optional("y") && missing !== "pairwise.complete.obs" && left[0]?.length > 1)
    columns.forEach((column, j) => (column[j] = 1));
  const [rowNames, columnNames] = [x, y].map((side) => (side.kind === "matrix" ? side.columnNames : undefined));
  return { kind: "matrix", rowCount: left.length, columns, rowNames, columnNames };
}
