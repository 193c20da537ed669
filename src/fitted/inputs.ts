import type { ModelFrame, RawColumn } from "../design/model-frame";
import { neededColumns } from "../design/new-rows";
import { withoutLevels } from "../design/row-values";
import { TildefitError } from "../errors";
import { fold } from "../expr/substitute";
import { isCall, type Expr } from "../parser/expr";
import { namesInQuantity } from "./conventions";
import type { Fit } from "./fit";

/** A raw column that a model needs in order to predict. */
export interface ModelInput {
  readonly name: string;
  readonly type: RawColumn["type"];
  /** The values that the model knows, as text, if it takes the column as a factor. */
  readonly levels?: string[];
}

/** The names that any of a fit's predictions read. A likelihood with no mean has none. */
function namesPredictedFrom(fit: Fit): string[] {
  try {
    return Object.values(fit.conventions.predictions(fit)).flatMap(namesInQuantity);
  } catch (error) {
    if (error instanceof TildefitError && error.code === "unsupported") return [];
    throw error;
  }
}

const textsIn = (exprs: readonly Expr[]): string[] =>
  exprs.flatMap((expr) => (expr.kind === "string" ? expr.value : isCall(expr, "c") ? textsIn(expr.args) : []));

/** The levels of each raw column that is read as a factor, by itself or inside an expression. */
function levelsByColumn({ numbers, factors }: ModelFrame): Map<string, readonly string[]> {
  const found = new Map<string, readonly string[]>();
  const note = (expr: Expr, levels: readonly string[]): void => {
    const column = withoutLevels(expr);
    if (column.kind === "name") found.set(column.name, levels);
  };
  for (const slot of [...numbers, ...factors]) {
    fold(slot.expr, (expr) => {
      if (expr.kind !== "call") return;
      if (withoutLevels(expr) !== expr) note(expr, textsIn(expr.args.slice(1)));
      else if (expr.name === "factor") note(expr.args[0], textsIn(expr.args.slice(1, 2)));
    });
  }
  // These come last, since they lack the levels that no fitted row had.
  for (const { expr, levels } of factors) note(expr, levels);
  return found;
}

/** The raw columns that a fit's predictions read. */
export function inputsOf(fit: Fit): ModelInput[] {
  const { frame, predictors } = fit;
  const designs = predictors.map(({ design }) => design);
  const blocks = predictors
    .flatMap((predictor) => predictor.blocks ?? [])
    .map(({ factor, times }) => ({ factors: [factor], numbers: times === undefined ? [] : [times] }));
  const known = levelsByColumn(frame);
  return neededColumns(frame, designs, namesPredictedFrom(fit), blocks).map(({ name, type }) => {
    const levels = type === "logical" ? undefined : known.get(name);
    return levels ? { name, type, levels: [...levels] } : { name, type };
  });
}
