import { quiet, type Context } from "../context";
import type { Column } from "../data/column";
import { DataFrame, unknownColumn } from "../data/frame";
import { TildefitError, type ErrorCode } from "../errors";
import { logicals, numbers, texts } from "../expr/functions/coerce";
import { fold, namesIn } from "../expr/substitute";
import { number, type Expr } from "../parser/expr";
import { checkChoice } from "../suggest";
import { runSync } from "../task";
import type { FrameSpec } from "./frame-spec";
import { factorRules } from "./freeze-factors";
import type { RawColumn } from "./model-frame";
import { openRows } from "./prepare";
import { resolveTerms } from "./resolve-terms";
import { sourceOf } from "./source";
import type { Terms } from "./terms";

// A formula is checked without data by reading its schema from made-up rows, so the checks are those of a fit.

/** A column by its name and type, as a model's `inputs` are. A bare name is a column of numbers. */
export type ColumnDescription =
  string | { readonly name: string; readonly type: RawColumn["type"]; readonly levels?: readonly (string | number)[] };

const STAND_IN_ROWS = 200;

function standInColumn({ name, type, levels }: Exclude<ColumnDescription, string>, length: number): Column {
  const [cells, known] = [Array.from({ length }, (_, row) => row), levels?.length ? levels : undefined];
  const cycled = <T>(values: readonly T[]): T[] => cells.map((row) => values[row % values.length]);
  const values = Float64Array.from(
    known && type === "number" ? cycled(known).map(Number) : cells.map((row) => row + 1),
  );
  switch (checkChoice(`The type of ${name}`, type, ["number", "logical", "date", "text", "matrix"] as const)) {
    case "text":
      return texts(cycled(known ?? ["a", "b", "c"]).map(String));
    case "logical":
      return logicals(values.map((x) => x % 2));
    case "matrix":
      return { kind: "matrix", rowCount: length, columns: [values, values] };
    default:
      return type === "date" ? { kind: "number", values, type } : numbers(values);
  }
}

/** Made-up rows with these columns. */
export function standInFrame(columns: readonly ColumnDescription[]): DataFrame {
  const described =
    Array.isArray(columns) &&
    columns.map((column) => (typeof column === "string" ? { name: column, type: "number" } : column));
  if (!described || !described.every((column) => typeof column?.name === "string"))
    throw new TildefitError("bad-argument", "The columns must be an array of names, or of { name, type, levels }.");
  const length = described.reduce((most, { levels }) => Math.max(most, levels?.length ?? 0), STAND_IN_ROWS);
  return new DataFrame(
    described.map(({ name }) => name),
    described.map((column) => standInColumn(column, length)),
    length,
    { isStandIn: true },
  );
}

/** The parts of a spec, each as a spec of its own, so that a fault in one hides none in another. */
function partsOf(spec: FrameSpec, terms: readonly Terms[]): [Expr, Partial<FrameSpec>][] {
  const { response, weights, offset, subset, inputs = [], groups = [] } = spec;
  const variables = [...terms.flatMap(({ variables, offsets }) => [...variables.values(), ...offsets]), ...groups];
  const parts: [Expr | undefined, Partial<FrameSpec>][] = [
    [
      response,
      {
        ...spec,
        sides: [],
        weights: undefined,
        offset: undefined,
        subset: undefined,
        inputs: undefined,
        groups: undefined,
        contrasts: undefined,
      },
    ],
    ...variables.map((expr): [Expr, Partial<FrameSpec>] => [expr, { sides: [expr] }]),
    ...inputs.map((input): [Expr, Partial<FrameSpec>] => [input.expr, { inputs: [input] }]),
    [weights, { weights }],
    [offset, { offset, sides: [number(1)] }],
    [subset, { subset }],
  ];
  return parts.filter((part): part is [Expr, Partial<FrameSpec>] => part[0] !== undefined);
}

const FAULTS_OF_NAMES: readonly ErrorCode[] = [
  "unknown-column",
  "unknown-name",
  "unknown-function",
  "unknown-argument",
];

/** Whether these expressions name levels, dates or rows, which made-up rows may not have. */
function dependsOnValues(exprs: readonly Expr[], hasLevels: (column: string) => boolean): boolean {
  const isAtRisk = (expr: Expr): boolean =>
    expr.kind === "call" &&
    (expr.name === "as.Date" || (factorRules.has(expr.name) && expr.name !== "cut" && expr.args.length > 1)) &&
    ![...namesIn(expr.args[0] ?? expr)].every(hasLevels);
  return exprs.some((root) => fold<boolean>(root, (expr, args) => args.includes(true) || isAtRisk(expr)));
}

/** The refusal that some work ends in, if it does. */
export function faultOf(work: () => unknown): TildefitError | undefined {
  try {
    return void work();
  } catch (error) {
    if (error instanceof TildefitError && error.code !== "timeout" && error.code !== "cancelled") return error;
    throw error;
  }
}

/** What a fit would refuse in a spec, whatever the values of these columns. */
export function faultsOfSpec(
  spec: FrameSpec,
  columns: readonly ColumnDescription[],
  context: Context,
): TildefitError[] {
  const data = standInFrame(columns);
  const hasLevels = (text: string): boolean =>
    columns.some((column) => typeof column !== "string" && column.name === text && column.levels?.length);
  const faultIn = (part: FrameSpec, rows: DataFrame, told = quiet(context)): TildefitError | undefined =>
    faultOf(() => runSync(openRows(part, sourceOf(rows), told)));

  let terms: readonly Terms[] = [];
  const unreadable = faultOf(() => ({ terms } = resolveTerms(spec, sourceOf(data), context)));
  const faults = unreadable ? [unreadable] : [];
  const { declarations = [], scope } = spec;
  let isSure = true;
  for (const [expr, own] of partsOf(spec, terms)) {
    const part = { sides: [], declarations, scope, ...own };
    const declared = resolveTerms(part, sourceOf(data), quiet(context)).declarations;
    const isDoubtful =
      dependsOnValues([expr, ...declared.map((each) => each.expr)], hasLevels) ||
      (own.subset !== undefined && namesIn(expr).size === 0);
    isSure &&= !isDoubtful;
    // An unknown column is taken for numbers, to find the faults after it.
    for (let [rows, fault] = [data, faultIn(part, data)]; fault; fault = faultIn(part, rows)) {
      const unknown = fault.code === "unknown-column" ? fault.columnName : undefined;
      const reported = unknown === undefined ? fault : unknownColumn(unknown, data.names).placedAt(fault.at);
      if (FAULTS_OF_NAMES.includes(fault.code) || (rows === data && !isDoubtful))
        faults.push((rows === data ? fault : reported).placedAt(expr.at));
      if (unknown === undefined || rows.names.includes(unknown)) break;
      rows = standInFrame([...columns, ...rows.names.slice(columns.length), unknown]);
    }
  }
  // What is left concerns several parts, as contrasts do. A matrix of them depends on the number of levels.
  const hasMatrix = [...(spec.contrasts?.values() ?? [])].some((coding) => typeof coding !== "string");
  const whole = faults.length === 0 && isSure && !hasMatrix ? faultIn(spec, data) : undefined;
  return whole ? [whole] : faults;
}
