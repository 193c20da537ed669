import { contextOptionNames, createContext, type Context, type ContextOptions } from "../context";
import { describe } from "../data/cells";
import { faultOf, faultsOfSpec, type ColumnDescription } from "../design/check";
import { readFormula, rightSidesOf, type FormulaLike } from "../design/formula";
import type { FrameSpec } from "../design/frame-spec";
import { TildefitError, type ErrorCode, type WarningCode } from "../errors";
import { namesIn } from "../expr/substitute";
import { deparseName } from "../parser/deparse";
import { call } from "../parser/expr";
import { checkOptions } from "../suggest";

/** Something wrong with a formula or a call. A fit would refuse an error, and warn of a warning. */
export interface Fault {
  readonly severity: "error" | "warning";
  readonly code: ErrorCode | WarningCode;
  readonly message: string;
  /** Its place in the text, if it has one. The line and the column count from 1, and the offset from 0. */
  readonly line?: number;
  readonly column?: number;
  readonly offset?: number;
}

/** The faults of the spec that `read` gives, or the one that it throws: errors in the order of the text, and then warnings. */
export function faultsOf(
  read: (context: Context) => FrameSpec,
  columns: readonly ColumnDescription[],
  options: ContextOptions,
): Fault[] {
  const warnings: Fault[] = [];
  const context = createContext({
    ...options,
    onWarning: (warning) => warnings.push({ severity: "warning", ...warning }),
  });
  let spec: FrameSpec | undefined;
  const unreadable = faultOf(() => (spec = read(context)));
  const errors = (spec ? faultsOfSpec(spec, columns, context) : [unreadable!]).map(
    ({ code, reason, line, column, at }): Fault => ({
      severity: "error",
      code,
      message: reason,
      line,
      column,
      offset: at?.offset,
    }),
  );
  const all = [...errors.sort((a, b) => (a.offset ?? 0) - (b.offset ?? 0)), ...warnings];
  return [...new Map(all.map((fault) => [`${fault.offset} ${fault.message}`, fault])).values()];
}

/** The faults that `lm` or `glm` would find in a formula, given only the names and types of the columns. */
export function checkFormula(
  formula: FormulaLike,
  columns: readonly ColumnDescription[],
  options: ContextOptions = {},
): Fault[] {
  checkOptions("checkFormula", options, contextOptionNames);
  const read = ({ limits }: Context): FrameSpec => {
    const parsed = readFormula(formula, limits);
    return {
      response: parsed.response,
      responseKind: "binomial",
      allowsCensoring: true,
      allowsRandomEffects: "always",
      sides: rightSidesOf(parsed),
    };
  };
  return faultsOf(read, columns, options);
}

/** The variables that a formula names, in order, as R's `all.vars` lists them but without a `.`. */
export function formulaVariables(formula: FormulaLike): string[] {
  const parsed = readFormula(formula);
  const parts = [parsed.response ?? [], rightSidesOf(parsed), parsed.instruments ?? []].flat();
  return [...namesIn(call("~", ...parts))].filter((text) => text !== "." && text !== "");
}

/** A column's name as a formula must have it: in backticks, with escapes, unless it needs none. */
export function quoteName(name: string): string {
  if (typeof name === "string" && name !== "" && name !== ".") return name === "_" ? "`_`" : deparseName(name);
  throw new TildefitError("bad-argument", `A formula cannot name a column by ${describe(name)}.`);
}
