import { codedText, labelCodesOf, type Column } from "../../data/column";
import { hasMissing } from "../../numeric/samples";
import { deparse } from "../../parser/deparse";
import type { Expr } from "../../parser/expr";
import { applyPrimitive } from "../machine";
import { asNumbers, asTexts, isCategorical, isDate, isWhole, logicals, missingFlags, numbers } from "./coerce";
import { datesLike, recycle, recycledAt, shapedLike, sizeOf, texts, type PlainColumn } from "./coerce";
import { roundTo, roundToSignificant } from "./rounding";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

/** The primitives whose results are logical. */
export const logicalPrimitives: ReadonlySet<string> = new Set(["==", "!=", "<", ">", "<=", ">=", "&", "|", "!"]);

const keepWhole = new Set(["+", "-", "*", "%%", "%/%", "abs", "pmin", "pmax"]);
const haveDomain = new Set(["log", "log2", "log10", "log1p", "sqrt", "asin", "acos", "acosh", "atanh"]);

/** A primitive, applied with R's rules for recycling, types and names. */
export function elementWise(args: Arguments, primitive: string, operands: readonly Column[]): Column {
  const length = args.commonLength(operands);
  const matrices = operands.filter((operand) => operand.kind === "matrix");
  if (matrices.some((matrix) => matrix.rowCount !== matrices[0].rowCount || sizeOf(matrix) !== sizeOf(matrices[0]))) {
    throw args.error("needs matrices of the same shape.");
  }
  const inputs = operands.map((operand) => {
    const values = args.numbersOf(operand, isCategorical(operand) ? exprOf(args, operand) : undefined);
    return values.length === 1 && length > 0 ? values : recycle(values, length);
  });
  const values = length === 0 ? new Float64Array() : applyPrimitive(primitive, inputs);
  if (
    haveDomain.has(primitive) &&
    hasMissing(values) &&
    values.some((value, i) => Number.isNaN(value) && !Number.isNaN(inputs[0][i]))
  ) {
    args.context.warn("coercion", `${deparse(args.call)} is not a number for some values, which become NA.`);
  }
  return shapedLike(typedResult(primitive, values, operands), ...operands);
}

const exprOf = (args: Arguments, operand: Column): Expr | undefined =>
  args.call.args.find((expr) => args.valueOf(expr) === operand);

function typedResult(primitive: string, values: Float64Array, operands: readonly Column[]): PlainColumn {
  if (logicalPrimitives.has(primitive)) return logicals(values);
  const dates = operands.filter(isDate).length;
  const isShift = dates === 1 && (primitive === "+" || primitive === "-");
  if (isShift || (dates > 0 && primitive.startsWith("pm"))) return datesLike(values, operands.find(isDate)!);
  return keepWhole.has(primitive) && operands.every(isWhole)
    ? { kind: "number", values, type: "integer" }
    : numbers(values);
}

/** A function of numbers that is computed one element at a time. */
export function mapNumbers(args: Arguments, operands: readonly Column[], compute: (...at: number[]) => number): Column {
  const length = args.commonLength(operands);
  const [first, second, third] = operands.map((operand) => args.numbersOf(operand));
  const values = new Float64Array(length);
  for (let index = 0; index < length; index++) {
    if (index % 4096 === 4095) args.context.tick();
    const a = recycledAt(first, index);
    const b = second ? recycledAt(second, index) : 0;
    const c = third ? recycledAt(third, index) : 0;
    values[index] = Number.isNaN(a) || Number.isNaN(b) || Number.isNaN(c) ? NaN : compute(a, b, c);
  }
  return shapedLike(numbers(values), ...operands);
}

function rounding(round: (x: number, digits: number) => number, digits: number): VectorFunction {
  return {
    parameters: ["x", "digits"],
    rowWise: ["x", "digits"],
    apply: (args) =>
      mapNumbers(args, [args.column("x"), args.optional("digits") ?? numbers([digits])], (x, places) =>
        round(x, Math.round(places)),
      ),
  };
}

function parallelExtreme(primitive: "pmin" | "pmax"): VectorFunction {
  return {
    parameters: ["...", "na.rm"],
    rowWise: ["..."],
    apply(args) {
      const operands = args.unnamedRest();
      if (operands.length === 0) throw args.error("needs an argument.");
      return operands.reduce((left, right) => {
        const result = elementWise(args, primitive, [left, right]);
        if (!args.flag("na.rm")) return result;
        const [a, b] = [asNumbers(left), asNumbers(right)];
        const present = (i: number): number => (Number.isNaN(a[i % a.length]) ? b[i % b.length] : a[i % a.length]);
        return shapedLike(
          numbers(asNumbers(result).map((value, i) => (Number.isNaN(value) ? present(i) : value))),
          result,
        );
      });
    },
  };
}

/** The type follows from both branches whatever the test is, so that it is the same for any rows. */
function ifelse(args: Arguments): Column {
  const [test, yes, no] = [args.column("test"), args.column("yes"), args.column("no")];
  const flags = args.numbers("test");
  args.context.allocate(flags.length);
  if (isCategorical(yes) || isCategorical(no)) {
    for (const branch of [yes, no]) if (branch.kind === "text" && branch.doubt) args.numbersOf(branch);
    const coded = labelCodesOf(no);
    // Text that is only made missing in some rows keeps its codes.
    if (
      coded?.codes.length === flags.length &&
      test.kind !== "matrix" &&
      !test.names &&
      sizeOf(yes) === 1 &&
      asTexts(yes)[0] === null
    )
      return codedText(
        coded.codes.map((code, i) => (flags[i] === 0 ? code : -1)),
        coded.levels,
      );
    const [ifTrue, ifFalse] = [asTexts(yes), asTexts(no)];
    const pick = (flag: number, i: number): string | null =>
      Number.isNaN(flag) ? null : ((flag ? ifTrue[i % ifTrue.length] : ifFalse[i % ifFalse.length]) ?? null);
    return shapedLike(texts(Array.from(flags, pick)), test);
  }
  const branches = [no, yes].map((branch) => (sizeOf(branch) > 0 ? asNumbers(branch) : Float64Array.of(NaN)));
  const values = new Float64Array(flags.length);
  for (let i = 0; i < values.length; i++)
    values[i] = Number.isNaN(flags[i]) ? NaN : recycledAt(branches[+(flags[i] !== 0)], i);
  return shapedLike(yes.kind === "logical" && no.kind === "logical" ? logicals(values) : numbers(values), test);
}

function shortCircuit(primitive: "&" | "|"): VectorFunction {
  return {
    parameters: ["x", "y"],
    apply(args) {
      const side = (parameter: string): Float64Array => {
        const values = args.numbers(parameter);
        if (values.length !== 1) throw args.error(`needs single values. For vectors, use "${primitive}".`);
        return values;
      };
      const [left] = side("x");
      const settled = primitive === "&" ? left === 0 : Math.abs(left) > 0;
      return logicals(settled ? [+(left !== 0)] : applyPrimitive(primitive, [side("x"), side("y")]));
    },
  };
}

function predicate(flags: (column: Column) => Float64Array): VectorFunction {
  return {
    parameters: ["x"],
    rowWise: ["x"],
    apply: (args) => shapedLike(logicals(flags(args.column("x"))), args.column("x")),
  };
}

const unchanged: VectorFunction = { parameters: ["x"], rowWise: ["x"], apply: (args) => args.valueOf(args.expr("x")) };

export const arithmeticFunctions: FunctionTable = {
  "(": unchanged,
  I: unchanged,
  offset: unchanged,
  "&&": shortCircuit("&"),
  "||": shortCircuit("|"),
  xor: {
    parameters: ["x", "y"],
    rowWise: ["x", "y"],
    apply: (args) =>
      elementWise(
        args,
        "!=",
        ["x", "y"].map((side) => elementWise(args, "!", [args.column(side)])),
      ),
  },
  log: {
    parameters: ["x", "base"],
    rowWise: ["x", "base"],
    apply(args) {
      const [x, base] = [args.column("x"), args.optional("base")];
      if (!base) return elementWise(args, "log", [x]);
      const [first] = args.numbers("base");
      if (sizeOf(base) === 1 && (first === 2 || first === 10)) return elementWise(args, `log${first}`, [x]);
      return elementWise(args, "/", [elementWise(args, "log", [x]), elementWise(args, "log", [base])]);
    },
  },
  round: rounding(roundTo, 0),
  signif: rounding(roundToSignificant, 6),
  pmin: parallelExtreme("pmin"),
  pmax: parallelExtreme("pmax"),
  ifelse: { parameters: ["test", "yes", "no"], rowWise: ["test", "yes", "no"], apply: ifelse },
  "is.na": predicate(missingFlags),
  "is.finite": predicate((x) => asNumbers(x).map((value) => +(x.kind !== "text" && Number.isFinite(value)))),
  "is.infinite": predicate((x) => asNumbers(x).map((value) => +(x.kind !== "text" && Math.abs(value) === Infinity))),
};
