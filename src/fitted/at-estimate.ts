import type { Chunk } from "../design/model-frame";
import { substitute, template } from "../expr/substitute";
import { predictorOf } from "../families/family";
import type { Basis } from "../likelihood/basis";
import { evaluateRows } from "../likelihood/fused";
import type { Combination } from "../likelihood/layout";
import type { CodedBlock, PredictorVariable, Rows, RowVariables } from "../likelihood/pass";
import { predictorsAt } from "../likelihood/problem";
import { name, number, type Expr } from "../parser/expr";
import type { Estimate, Fit } from "./fit";
import { directionOf, limitOf, unseparated } from "./separation";

/** The variables of a row at the estimate: each part's linear predictor, and any `more`. */
export function variablesAt(
  { predictors, workingCoefficients }: Pick<Estimate, "predictors" | "workingCoefficients">,
  more: RowVariables = {},
): RowVariables {
  return { ...more, predictors: [...predictorsAt(predictors, workingCoefficients), ...(more.predictors ?? [])] };
}

/** The rows that totals at the estimate run over: under separation, those that are not fitted exactly. */
export function informativeRows({ predictors }: Pick<Estimate, "predictors">, rows: Rows): Rows {
  return predictors.reduce((left, { separation }) => (separation ? unseparated(left, separation) : left), rows);
}

/** The linear predictors as they are in the limit, and a flag for rows that the fit cannot determine. */
interface Limits {
  readonly etas: ReadonlyMap<string, Expr>;
  readonly undetermined: Expr;
  readonly variables: readonly PredictorVariable[];
}

const known = new WeakMap<object, Limits>();

function limitsOf({ predictors }: Pick<Estimate, "predictors">): Limits {
  const kept = known.get(predictors);
  if (kept) return kept;
  const variables: PredictorVariable[] = [];
  const etas = new Map<string, Expr>();
  const isBeyond = (basis: Basis, combination?: Combination, blocks?: CodedBlock[]): Expr => {
    if (!combination && !blocks) return number(0);
    const variable = `.undetermined${variables.length}`;
    const columns = combination ? [combination] : [];
    variables.push({ name: variable, basis: { ...basis, columns }, coefficients: columns.map(() => 1), blocks });
    return template("abs(x) > 1", { x: name(variable) });
  };
  let undetermined: Expr = number(0);
  predictors.forEach(({ basis, separation, undetermined: combination, blocks }, k) => {
    const unseen = blocks?.[0]?.undetermined && blocks.map((block) => ({ ...block, effects: block.undetermined! }));
    if (!combination && !separation && !unseen) return;
    const eta = predictorOf(k);
    let flag = isBeyond(basis, combination, unseen);
    if (separation) {
      variables.push(directionOf(separation));
      const aliased = isBeyond(separation.basis, separation.undetermined);
      flag = template("aliased | flag & limit == 0", { aliased, flag, limit: limitOf(number(0)) });
    }
    etas.set(eta.name, template("ifelse(flag, NaN, eta)", { flag, eta: separation ? limitOf(eta) : eta }));
    undetermined = template("undetermined | flag", { undetermined, flag });
  });
  const limits = { etas, undetermined, variables };
  known.set(predictors, limits);
  return limits;
}

/** Expressions and their variables as they stand at the estimate. Separated rows have an infinite eta. */
export function atEstimate(
  fit: Pick<Fit, "predictors" | "workingCoefficients">,
  exprs: readonly Expr[],
  more: RowVariables = {},
): [exprs: readonly Expr[], variables: RowVariables] {
  const { etas, variables: own } = limitsOf(fit);
  const variables = variablesAt(fit, { ...more, predictors: [...own, ...(more.predictors ?? [])] });
  return [etas.size > 0 ? exprs.map((expr) => substitute(expr, etas)) : exprs, variables];
}

/** The value of expressions in each row of a chunk, at the estimate. */
export function evaluateAt(
  fit: Pick<Fit, "predictors" | "workingCoefficients" | "frame">,
  exprs: readonly Expr[],
  chunk: Chunk,
  more: RowVariables = {},
): Float64Array[] {
  return evaluateRows(...atEstimate(fit, exprs, more), fit.frame, chunk);
}

/** The rows of a chunk that an aliased or separated fit cannot predict. */
export function undeterminedRows(
  fit: Pick<Fit, "predictors" | "workingCoefficients" | "frame">,
  chunk: Chunk,
): number[] {
  const { etas, undetermined } = limitsOf(fit);
  if (etas.size === 0) return [];
  const [flags] = evaluateAt(fit, [undetermined], chunk);
  return [...flags.keys()].filter((row) => flags[row] === 1);
}
