import type { Context } from "../context";
import type { RawColumn } from "../design/model-frame";
import { RowValues, withoutLevels } from "../design/row-values";
import { vectorFunctions } from "../expr/evaluate";
import { logicals } from "../expr/functions/coerce";
import { Arguments } from "../expr/functions/vector-function";
import { primitives } from "../expr/primitives";
import { fold } from "../expr/substitute";
import type { CallExpr, Expr } from "../parser/expr";
import { apply } from "./arithmetic";
import type { Dialect } from "./dialects";
import { rowFunctions } from "./functions";
import { levelPosition } from "./text";
import { columnValue, logicalConstant, numberConstant, numberValue, refusal, textConstant, type Value } from "./values";

/** Whether arithmetic on these values gives a date. */
function givesDate(operator: string, [x, y]: readonly Value[]): boolean {
  const dates = [x, y].filter((value) => value?.type === "date").length;
  return operator === "+" || operator === "-" ? dates === 1 : operator.startsWith("pm") && dates > 0;
}

/** Prints frozen expressions in the raw columns of a table. */
export class Translator {
  readonly #known = new Map<Expr, Value | undefined>();
  /** Evaluates the options of calls, which read no column. */
  readonly #constants: RowValues;

  constructor(
    readonly dialect: Dialect,
    private readonly columns: readonly RawColumn[],
    private readonly context: Context,
  ) {
    this.#constants = new RowValues(1, { columnNamed: () => logicals([]) }, context);
  }

  valueOf(root: Expr): Value {
    const value = fold(root, (expr, args) => this.#translate(expr, args), this.#known);
    if (!value) throw refusal(this.dialect, "A vector of constants in place of a column");
    return value;
  }

  /** A list of constants has no value in a row. Whatever takes one as an option evaluates it in memory. */
  #translate(expr: Expr, args: readonly (Value | undefined)[]): Value | undefined {
    switch (expr.kind) {
      case "name":
        return columnValue(
          this.dialect,
          this.columns.find(({ name }) => name === expr.name)!,
        );
      case "number":
        return numberConstant(expr.value);
      case "string":
        return textConstant(expr.value);
      case "logical":
        return logicalConstant(expr.value === null ? NaN : +expr.value);
      case "null":
        return undefined;
      case "call":
        return expr.name === "c" || (expr.name === "as.Date" && !args[0]) ? undefined : this.#call(expr);
    }
  }

  #call(expr: CallExpr): Value {
    const { dialect } = this;
    const [first, ...rest] = expr.args;
    if (withoutLevels(expr) !== expr) {
      const levels = rest.map((level) => (level.kind === "string" ? level.value : ""));
      return { type: "factor", levels, sql: levelPosition(dialect, this.valueOf(first), levels) };
    }
    if (expr.name === "userFunction" && first.kind === "string")
      throw refusal(dialect, `Your function ${first.value}()`);
    if (expr.name === "everyRow") return this.valueOf(first);
    const definition = vectorFunctions.get(expr.name);
    if (!definition && primitives.has(expr.name))
      return apply(
        dialect,
        expr.name,
        expr.args.map((arg) => this.valueOf(arg)),
      );
    if (!definition) throw refusal(dialect, `${expr.name}()`);
    const { parameters, rowWise = [] } = definition;
    const args = new Arguments(expr, parameters, (option) => this.#constants.column(option), this.context);
    const rows = rowWise
      .flatMap((parameter) =>
        parameter === "..." ? args.extras.map((extra) => extra.expr) : (args.named.get(parameter) ?? []),
      )
      .map((argument) => this.valueOf(argument));
    const compute = (operands: readonly Value[]): Value =>
      rowFunctions.get(expr.name)?.({ dialect, args, rows: operands }) ?? apply(dialect, expr.name, operands);
    const value = compute(rows);
    if (!givesDate(expr.name, rows)) return value;
    const clocks = rows.map((row) => (row.clock ? numberValue(row.clock) : row));
    return { ...value, type: "date", clock: compute(clocks).sql };
  }
}
