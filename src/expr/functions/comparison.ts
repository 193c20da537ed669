import type { Column, Factor } from "../../data/column";
import { sortLevels, distinct, levelCodes } from "../../data/factor";
import { countSteps } from "../../deadline";
import { DistinctNumbers } from "../../numeric/grouping";
import { elementWise } from "./arithmetic";
import { asNumbers, asTexts, byLevel, integers, isCategorical, isDate, logicals, numbers } from "./coerce";
import { shapedLike, tabulate } from "./coerce";
import { asDates } from "./dates";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

/** Each element's text, looked up in `positions`. A factor's levels are looked up once. */
function lookUp(column: Column, positions: ReadonlyMap<string | null, number>, absent: number): Float64Array {
  const missing = positions.get(null) ?? NaN;
  if (column.kind === "factor") return byLevel(column, (code) => positions.get(column.levels[code]) ?? absent, missing);
  const values = asTexts(column);
  return tabulate(values.length, (row) => (values[row] === null ? missing : (positions.get(values[row]) ?? absent)));
}

const distinctTexts = (column: Column): readonly string[] =>
  column.kind === "factor" ? column.levels : distinct(asTexts(column)).found;

/** Numbers that compare as the operands do. */
function comparable(args: Arguments, operands: readonly [Column, Column], needsOrder: boolean): Column[] {
  // A date in text has no zone, so it is compared with the other side's own calendar.
  if (operands.some(isDate) && operands.some(isCategorical)) return operands.map((side) => asDates(args, side));
  if (!operands.some(isCategorical)) return [...operands];
  for (const side of operands)
    if (side.kind === "text" && side.doubt && !operands.every(isCategorical)) args.numbersOf(side);
  const factors = operands.filter((side): side is Factor => side.kind === "factor");
  let ranks = levelCodes(distinctTexts(operands[1]));
  if (needsOrder && factors.length > 0) {
    if (factors.some(({ ordered }) => !ordered)) throw args.error("needs an order, so make the factor with ordered().");
    ranks = levelCodes(factors[0].levels);
    const stranger = operands.flatMap(distinctTexts).find((text) => !ranks.has(text));
    if (stranger !== undefined) throw args.error(`cannot place "${stranger}" among the levels of the ordered factor.`);
  } else if (needsOrder) {
    ranks = levelCodes(sortLevels(distinct(operands.flatMap(distinctTexts)).found));
  }
  return operands.map((side) => shapedLike(numbers(lookUp(side, ranks, -1)), side));
}

function comparison(operator: string): VectorFunction {
  const needsOrder = operator !== "==" && operator !== "!=";
  return {
    parameters: ["x", "y"],
    rowWise: ["x", "y"],
    apply: (args) => elementWise(args, operator, comparable(args, [args.column("x"), args.column("y")], needsOrder)),
  };
}

/** R's `match`: the first position from 1 of each element in the table, or `NaN`. */
function positionsIn(x: Column, table: Column): Float64Array {
  if (!isCategorical(x) && !isCategorical(table))
    return new DistinctNumbers(asNumbers(table)).positionsOf(asNumbers(x));
  const values = asTexts(table);
  const positions = new Map<string | null, number>();
  for (let index = values.length; index > 0; index--) {
    countSteps();
    positions.set(values[index - 1], index);
  }
  return lookUp(x, positions, NaN);
}

export const comparisonFunctions: FunctionTable = {
  ...Object.fromEntries(["==", "!=", "<", ">", "<=", ">="].map((operator) => [operator, comparison(operator)])),
  match: {
    parameters: ["x", "table"],
    rowWise: ["x"],
    apply: (args) => integers(positionsIn(args.column("x"), args.column("table"))),
  },
  "%in%": {
    parameters: ["x", "table"],
    rowWise: ["x"],
    apply(args) {
      const found = positionsIn(args.column("x"), args.column("table"));
      for (let row = 0; row < found.length; row++) found[row] = +(found[row] > 0);
      return logicals(found);
    },
  },
};
