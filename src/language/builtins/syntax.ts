import { findName } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asNumbers } from "../../expr/functions/coerce";
import { checkLimit } from "../../limits";
import { isEmptyArgument, name as nameExpr, type CallExpr, type Expr } from "../../parser/expr";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { ITEM_COST } from "../convert";
import { element, member, subscript } from "../indexing";
import { callFunction, evaluate } from "../interpreter";
import type { Index } from "../positions";
import { replaceElement, replaceSubscript } from "../replacing";
import { checkPackage } from "../packages";
import { Environment } from "../session";
import { bare, describeValue, sizeOf, textValue, type Value } from "../value";

/** As in R, `f(x, i) <- value` is ``x <- `f<-`(x, i, value = value)``, from the outermost call inwards. */
function assign(target: Expr, value: Value, environment: Environment): void {
  if (target.kind === "name" || target.kind === "string") {
    checkSize(value, environment);
    return void environment.variables.set(target.kind === "name" ? target.name : target.value, value);
  }
  if (target.kind !== "call" || target.args.length === 0 || !environment.session.builtin(`${target.name}<-`)) {
    const what = target.kind === "call" ? `the result of ${target.name}()` : "a constant";
    throw new TildefitError("bad-argument", `Nothing can be assigned to ${what}.`, { at: target.at });
  }
  const given = nameExpr("value");
  const argNames = [...target.args.map((_, i) => target.argNames?.[i]), "value"];
  const call = { ...target, name: `${target.name}<-`, args: [...target.args, given], argNames };
  const known = new Map<Expr, Value>([[given, value]]);
  const blank = target.name === "[" && blankColumn(target.args[0], environment);
  if (blank) known.set(target.args[0], blank);
  assign(target.args[0], callFunction(call, environment, known), environment);
}

/** `d$new[rows] <- value` starts from a column of `NA`. */
function blankColumn(expr: Expr, environment: Environment): Value | undefined {
  if (expr.kind !== "call" || expr.name !== "$" || expr.args[1]?.kind !== "name") return undefined;
  const [frame, { name }] = [bare(evaluate(expr.args[0], environment)), expr.args[1]];
  if (
    frame?.kind !== "frame" ||
    findName(frame.names, name, frame.origin.fromFile ? environment.session.context : undefined) >= 0
  )
    return undefined;
  return { kind: "logical", values: new Float64Array(frame.rowCount).fill(NaN) };
}

/** Lists share their items, so a few lines of `x <- list(x, x)` would make one that could never be printed. */
function checkSize(value: Value, { session: { context } }: Environment): void {
  let size = 0;
  const measure = (item: Value, depth: number): void => {
    const inner = bare(item);
    checkLimit(context.limits, "nesting", depth, "levels of lists");
    checkLimit(context.limits, "vectorLength", (size += ITEM_COST + sizeOf(inner)), "elements in one list");
    if (inner?.kind === "list")
      for (const part of inner.items) if (typeof part !== "function") measure(part, depth + 1);
  };
  if (value?.kind === "list") measure(value, 0);
}

function assignment(where: (environment: Environment) => Environment): Builtin {
  const run = (args: Arguments): Value => {
    const value = args.printable("value");
    assign(args.required("x"), value, where(args.environment));
    return value;
  };
  return builtin("x, value", run, "invisible");
}

/** What stands between the brackets, empty places included. */
export function indicesOf(args: Arguments): Index[] {
  const { call } = args;
  const indices = call.args.filter((_, i) => i > 0 && !["drop", "value"].includes(call.argNames?.[i] ?? ""));
  const misplaced = args.rest.find(({ name }) => name !== undefined);
  if (misplaced)
    throw new TildefitError("unknown-argument", `An index has no name. To compare, write ${misplaced.name} == .`);
  return indices.map((expr) => (isEmptyArgument(expr) ? undefined : bare(args.evaluate(expr))));
}

function memberName(args: Arguments, parameter = "name"): string {
  const expr = args.required(parameter);
  return expr.kind === "name" ? expr.name : args.text(parameter);
}

function condition(args: Arguments, name: string): boolean {
  const vector = args.vector(name);
  const values = vector.kind === "text" ? [] : asNumbers(vector);
  return values.length === 1 && !Number.isNaN(values[0]) ? values[0] !== 0 : args.refuse(name, "one TRUE or FALSE");
}

/** Calls the value of `callee` with the other arguments of a call. */
function callValue(args: Arguments): Value {
  const { call, environment } = args;
  const callee = args.value("callee");
  if (callee?.kind !== "function")
    throw new TildefitError("bad-argument", `Only a function can be called, not ${describeValue(callee)}.`);
  const inner: CallExpr = { ...call, name: callee.name, args: call.args.slice(1), argNames: call.argNames?.slice(1) };
  return callFunction(inner, environment, undefined, callee);
}

/** magrittr's pipe, in which `.` stands for the left side. */
function pipe(args: Arguments): Value {
  const [left, right] = [args.required("lhs"), args.required("rhs")];
  if (right.kind === "name")
    return evaluate({ kind: "call", name: right.name, args: [left], at: right.at }, args.environment);
  if (right.kind !== "call") return args.refuse("rhs", "a call");
  const dot = right.args.findIndex((arg) => arg.kind === "name" && arg.name === ".");
  const argNames = dot < 0 ? right.argNames && [undefined, ...right.argNames] : right.argNames;
  return evaluate(
    { ...right, args: dot < 0 ? [left, ...right.args] : right.args.with(dot, left), argNames },
    args.environment,
  );
}

/** Brackets, assignment and the other operators that do not work element by element. */
export const syntax: Builtins = {
  "<-": assignment((environment) => environment),
  "=": assignment((environment) => environment),
  "<<-": assignment((environment) => environment.global),
  "(": builtin("x", (args) => args.printable("x")),
  "{": builtin(
    "...",
    (args) => args.rest.reduce<Value>((_, { expr }) => evaluate(expr, args.environment), null),
    "inherited",
  ),
  if: builtin(
    "condition, yes, no",
    (args) => {
      const branch = args.expr(condition(args, "condition") ? "yes" : "no");
      args.session.visible = false;
      return branch ? evaluate(branch, args.environment) : null;
    },
    "inherited",
  ),
  "~": builtin("...", ({ call }) => ({ kind: "code", expr: call })),
  "()": builtin("callee, ...", callValue, "inherited"),
  "::": builtin("package, name", (args) => {
    checkPackage(memberName(args, "package"));
    return evaluate(nameExpr(memberName(args)), new Environment(args.session));
  }),
  "%>%": builtin("lhs, rhs", pipe, "inherited"),
  "[": builtin("_object, ..., drop", (args) =>
    subscript(args.value("_object"), indicesOf(args), args.optional("drop", "flag") ?? true, args.environment),
  ),
  "[[": builtin("_object, ...", (args) => element(args.value("_object"), indicesOf(args), args.environment)),
  $: builtin("_object, name", (args) => member(args.value("_object"), memberName(args), args.environment)),
  "[<-": builtin("_object, ..., value", (args) =>
    replaceSubscript(args.value("_object"), indicesOf(args), args.value("value"), args.context),
  ),
  "[[<-": builtin("_object, i, value", (args) =>
    replaceElement(args.value("_object"), args.value("i"), args.printable("value"), args.context),
  ),
  "$<-": builtin("_object, name, value", (args) =>
    replaceElement(args.value("_object"), textValue(memberName(args)), args.printable("value"), args.context),
  ),
};
