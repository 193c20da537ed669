import { lengthOf, type Censoring, type Column, type MatrixColumn } from "../../data/column";
import { DataFrame } from "../../data/frame";
import { literalOf } from "../../design/frozen";
import { prepare } from "../../design/prepare";
import { sourceOf } from "../../design/source";
import { SURV_PARAMETERS } from "../../design/surv";
import { deparse } from "../../parser/deparse";
import { call, name, type Expr } from "../../parser/expr";
import { runSync } from "../../task";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";

const COLUMN_NAMES: Record<Censoring, readonly string[]> = {
  right: ["time", "status"],
  left: ["time", "status"],
  counting: ["start", "stop", "status"],
  interval: ["time1", "time2", "status"],
};

/** R's matrix of a censored response, which a formula then takes as it would the call. A row is missing as a whole. */
function surv(args: Arguments): MatrixColumn {
  const given = SURV_PARAMETERS.filter((parameter) => args.has(parameter));
  const columns = new Map<string, Column>();
  const rowCount = lengthOf(args.vector("time"));
  const operands = given.map((parameter): Expr => {
    const [label, value] = [deparse(args.expr(parameter) as Expr), args.vector(parameter)];
    if (parameter === "type" || (parameter === "origin" && lengthOf(value) === 1)) return literalOf(value);
    if (lengthOf(value) !== rowCount) args.refuse(parameter, `as long as time, which has ${rowCount} values`);
    columns.set(label, value);
    return name(label);
  });
  const response = { ...call("Surv", ...operands), argNames: given };
  const data = new DataFrame([...columns.keys()], [...columns.values()], rowCount);
  const { frame, chunk, kept } = runSync(
    prepare({ response, sides: [], allowsCensoring: true }, sourceOf(data), args.context),
  );
  const censoring = frame.censoring as Censoring;
  const parts = [".entry", "y", ".upper", ".status"].flatMap((part) =>
    frame.inputs.filter((input) => input.name === part),
  );
  const values = parts.map(({ name: part, slot }) => {
    const column = new Float64Array(rowCount).fill(NaN);
    const isFlipped = part === ".status" && censoring === "left";
    chunk?.numbers[slot].forEach((value, row) => (column[kept?.[row] ?? row] = isFlipped ? 2 - value : value));
    return column;
  });
  return { kind: "matrix", rowCount, columns: values, columnNames: COLUMN_NAMES[censoring], censoring };
}

/** Censored responses as values. */
export const censoredResponses: Builtins = { Surv: builtin(SURV_PARAMETERS.join(", "), surv) };
