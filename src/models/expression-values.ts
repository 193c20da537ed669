import type { Context } from "../context";
import type { DataFrame } from "../data/frame";
import type { FrameSpec } from "../design/frame-spec";
import { prepare } from "../design/prepare";
import { sourceOf } from "../design/source";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";

/** A numeric expression in each row of a frame, with NaN where it is missing. */
export function* expressionValues(
  expr: Expr,
  data: DataFrame,
  context: Context,
  { declarations, scope }: Pick<FrameSpec, "declarations" | "scope"> = {},
): Task<Float64Array> {
  const spec = { sides: [], inputs: [{ name: ".value", expr }], declarations, scope };
  const { frame, count, missing, scan } = yield* prepare(spec, sourceOf(data), context);
  const values = new Float64Array(count + missing).fill(NaN);
  yield* scan(({ numbers }, sourceRow) =>
    numbers[frame.inputs[0].slot].forEach((value, row) => (values[sourceRow(row)] = value)),
  );
  return values;
}
