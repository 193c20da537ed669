import { contextOptionNames, createContext, type Context, type ContextOptions } from "../../context";
import { formulaExpr, parseFormula, rightSideOf, type Formula } from "../../design/formula";
import type { FrameSpec } from "../../design/frame-spec";
import type { Scope } from "../../design/source";
import { TildefitError } from "../../errors";
import type { Origin } from "../../estimate/training";
import { namesIn } from "../../expr/substitute";
import { checkCapable } from "../../fitted/conventions";
import { originOf } from "../../inference/fitted-model";
import { deparse } from "../../parser/deparse";
import { name, type CallExpr } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import { callText } from "../../report/call";
import { printAnova } from "../../report/coefficients";
import { printMatrix } from "../../report/matrices";
import { printing, type Printed } from "../../report/printing";
import type { LabelledMatrix } from "../../results";
import { checkOptions } from "../../suggest";
import type { Task } from "../../task";
import { fitModel, type FormulaSides } from "../kind";
import { Model } from "../model";
import type { ModelRequest } from "../request";

/** A table of tests under R's column names, with NaN for a blank. It prints as in R. */
export type TestTable = Printed<LabelledMatrix & { readonly heading: readonly string[] }>;

export function testTable(heading: readonly string[], table: LabelledMatrix): TestTable {
  const result = { heading, ...table };
  return printing(result, () => printAnova(result));
}

export const printedMatrix = (matrix: LabelledMatrix): Printed<LabelledMatrix> =>
  printing(matrix, () => printMatrix(matrix));

/** Checks the arguments of a typed call, and starts its clock. */
export function checkedContext(
  owner: string,
  models: readonly Model[],
  options: ContextOptions,
  names: readonly string[],
): Context {
  if (models.length === 0 || !models.every((model) => model instanceof Model)) {
    throw new TildefitError("bad-argument", `${owner}() takes a fitted model, as lm() and glm() return.`);
  }
  checkOptions(owner, options, [...names, ...contextOptionNames]);
  return createContext(options);
}

/** One model or several. */
export type Models = Model | readonly Model[];

export const listOfModels = (models: Models): readonly Model[] => (Array.isArray(models) ? models : [models as Model]);

const ONE_SIDE: FormulaSides = {
  split: ({ right }) => [right],
  join: (formula, [right]) => ({ ...formula, right }),
};

export const formulaSides = ({ modelKind }: Model): FormulaSides => modelKind.sides ?? ONE_SIDE;

/** A model's formula, with any `.` written out. */
export function formulaOf(model: Model): Formula {
  const [formula, { origin }, { split, join }] = [parseFormula(model.fit.formula), model, formulaSides(model)];
  const written = split(formula, model);
  if (!origin || !written.some((side) => side && namesIn(side).has("."))) return formula;
  return join(formula, origin.terms.slice(0, written.length).map(rightSideOf));
}

/** A model's formula as R prints it in a heading. */
export const formulaLines = (model: Model): string => callText(formulaExpr(formulaOf(model)));

export function responseOf({ fit }: Model): string {
  const { response } = parseFormula(fit.formula);
  return response ? deparse(response) : "";
}

/** Refuses a model whose terms cannot be dropped or added one at a time. */
export function checkTerms(model: Model, purpose: string): void {
  originOf(model, purpose);
  checkCapable(model.fit, "terms", purpose);
}

const FITTED = name("(fitted)");

/** Keeps to the rows that were fitted, even if a variable whose missing values dropped the others has gone. */
function onSameRows({ dataset, spec, prepared }: Origin): Pick<FrameSpec, "subset" | "scope"> {
  if (!prepared?.kept || dataset.kind !== "frame" || dataset.rowCount === 0) return {};
  const values = new Float64Array(dataset.rowCount);
  for (const row of prepared.kept) values[row] = 1;
  const lookup: Scope["lookup"] = (expr, columns) =>
    expr.kind === "name" && expr.name === FITTED.name ? { kind: "logical", values } : spec.scope?.lookup(expr, columns);
  return { subset: FITTED, scope: { ...spec.scope, lookup } };
}

/** The same model with another formula, on the rows that the formula allows or on the `sameRows`. */
export function* refitted(
  model: Model,
  formula: Formula,
  purpose: string,
  context: Context,
  sameRows = false,
): Task<Model> {
  checkTerms(model, purpose);
  const origin = originOf(model, purpose);
  const written = parseExpression(model.fit.call, context.limits) as CallExpr;
  const text = deparse({ ...written, args: written.args.with(0, formulaExpr(formula)) });
  const request = model.request as ModelRequest;
  const settings = { ...request.settings, start: undefined, trace: undefined };
  return yield* fitModel({ ...request, ...(sameRows && onSameRows(origin)), call: text, formula, settings }, context);
}
