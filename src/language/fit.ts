import { createContext, type Context } from "../context";
import type { Data } from "../data/convert";
import { standInFrame, type ColumnDescription } from "../design/check";
import type { FrameSpec } from "../design/frame-spec";
import { TildefitError, type Warning } from "../errors";
import { DryRun } from "../estimate/training";
import { builtinConstant } from "../expr/evaluate";
import { fold, namesIn, withArguments } from "../expr/substitute";
import { linkNames, type LinkName } from "../families/links";
import type { AnyModel } from "../kinds";
import { faultsOf, type Fault } from "../models/checking";
import { readDataset, type DataSource } from "../models/typed-call";
import { isCall, type Expr } from "../parser/expr";
import { parseScript } from "../parser/parse";
import { useCsvFiles } from "../stream/use-csv-files";
import { checkOptions } from "../suggest";
import { runAsync, runSync, type Task } from "../task";
import { evaluate, evaluateWaiting } from "./interpreter";
import { namesTheData } from "./model-call";
import type { Environment, Fitting } from "./session";
import { languageOptionNames, startSession, type LanguageOptions } from "./start";
import { describeValue, type Value } from "./value";

/** Options of {@link fit} and {@link fitAsync}. */
export type FitOptions = LanguageOptions;

const isAssignment = (expr: Expr): boolean => isCall(expr, "<-") || isCall(expr, "=");

/** `d$x` as `x`, where `d` is a name for the data. */
function withoutDataName(root: Expr, environment: Environment): Expr {
  return fold<Expr>(root, (expr, args) => {
    if (expr.kind !== "call") return expr;
    const isColumn = expr.name === "$" && args[1]?.kind === "name" && namesTheData(args[0], environment);
    return isColumn ? args[1] : withArguments(expr, args);
  });
}

/** Whether the right side of an assignment is computed from the data's columns. */
function readsColumns(expr: Expr, environment: Environment, { dataset, declarations }: Fitting): boolean {
  const { session } = environment;
  const holdsFormula = fold<boolean>(expr, (part, args) => isCall(part, "~") || args.includes(true));
  if (holdsFormula || (expr.kind === "call" && session.builtin(expr.name)?.task)) return false;
  return [...namesIn(expr)].some((name) => {
    if (declarations.some((declaration) => declaration.name === name)) return true;
    if (name === "" || environment.find(name) !== undefined) return false;
    if (dataset.kind === "frame" && dataset.names.includes(name)) return true;
    return !builtinConstant(name) && !session.builtin(name) && !linkNames.includes(name as LinkName);
  });
}

/** Runs one statement. One that defines a column is kept for the model, which applies it to new rows too. */
function* execute(statement: Expr, environment: Environment, fitting: Fitting): Task<Value> {
  if (statement.kind !== "call") return evaluate(statement, environment);
  if (isAssignment(statement) && statement.args.length === 2) {
    const [target, value] = statement.args.map((side) => withoutDataName(side, environment));
    const declaration = declarationOf(target, value, environment);
    if (declaration && (target !== statement.args[0] || readsColumns(declaration.expr, environment, fitting))) {
      return (fitting.declarations.push(declaration), null);
    }
    if (target.kind === "name") {
      const result = yield* execute(statement.args[1], environment, fitting);
      return (environment.variables.set(target.name, result), result);
    }
  }
  return yield* evaluateWaiting(statement, environment);
}

/** `x = value` as it is, and `levels(x) = value` and `contrasts(x) = value` as the calls that do the same. */
function declarationOf(
  target: Expr,
  value: Expr,
  environment: Environment,
): Fitting["declarations"][number] | undefined {
  if (target.kind === "name") return { name: target.name, expr: value };
  const [column] = target.kind === "call" ? target.args : [];
  if (target.kind !== "call" || column?.kind !== "name" || environment.find(column.name) !== undefined)
    return undefined;
  const place = { kind: "call", args: [column, value], at: target.at } as const;
  if (target.name === "levels")
    return { name: column.name, expr: { ...place, name: "factor", argNames: [undefined, "labels"] } };
  if (target.name === "contrasts") return { name: column.name, expr: { ...place, name: "C" } };
  const message = "Before a model's call, a column can only be defined as a whole, as in x = ifelse(x < 0, NA, x).";
  throw new TildefitError("unsupported", message, { at: target.at });
}

function* fitText(owner: string, text: string, data: unknown, options: FitOptions): Task<AnyModel> {
  checkOptions(owner, options, languageOptionNames);
  useCsvFiles();
  const context = createContext(options);
  const fitting = { dataset: yield* readDataset(data, context), declarations: [] };
  const statements = parseScript(text, context.limits);
  const environment = startSession(context, options.families, { write: context.trace, plots: [], fitting });
  let value: Value = null;
  for (const statement of statements) value = yield* execute(statement, environment, fitting);
  if (value?.kind === "model") return value.model as AnyModel;
  const message = `The text must end in a model's call, such as glm(y ~ x, family = poisson), but this gives ${describeValue(value)}. For other results, run it as a script.`;
  throw new TildefitError("bad-argument", message, { at: statements.at(-1)?.at });
}

/**
 * Fits the model that R would: `fit("glm(y ~ x, family = poisson)", data)`. Columns that are defined before the call
 * belong to the model, so its `predict` takes raw rows.
 */
export function fit(call: string, data: Data, options: FitOptions = {}): AnyModel {
  return runSync(fitText("fit", call, data, options));
}

/** {@link fit}, for streams and databases too. */
export function fitAsync(call: string, source: DataSource, options: FitOptions = {}): Promise<AnyModel> {
  return runAsync(fitText("fitAsync", call, source, options));
}

/** The faults that {@link fit} would find in a call, given only the names and types of the columns. */
export function checkCall(call: string, columns: readonly ColumnDescription[], options: FitOptions = {}): Fault[] {
  checkOptions("checkCall", options, languageOptionNames);
  const data = standInFrame(columns);
  const read = (context: Context): FrameSpec => {
    try {
      const onWarning = ({ code, message }: Warning): void => context.warn(code, message);
      runSync(fitText("checkCall", call, data, { ...options, onWarning, onTrace: () => undefined }));
    } catch (error) {
      if (error instanceof DryRun) return error.spec;
      throw error;
    }
    throw new TildefitError("unsupported", "The call brings its own data, so there is nothing to check without it.");
  };
  return faultsOf(read, columns, options);
}
