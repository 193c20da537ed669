import { TildefitError } from "../errors";
import { builtinConstant, isVectorFunction, vectorFunctions } from "../expr/evaluate";
import { literalValue } from "../expr/frozen-functions";
import { unknownFunctionHint } from "../expr/unknown-functions";
import { name as nameExpr, type CallExpr, type Expr, type NameExpr } from "../parser/expr";
import { didYouMean } from "../suggest";
import type { Task } from "../task";
import { Arguments } from "./arguments";
import type { Builtin } from "./builtin";
import { checkPackage } from "./packages";
import type { Environment } from "./session";
import type { FunctionValue, Value } from "./value";
import { callOnVectors } from "./vector-calls";

/** The value of an expression. It leaves in `session.visible` whether that value would print. */
export function evaluate(expr: Expr, environment: Environment): Value {
  environment.session.visible = true;
  if (expr.kind === "call") return evaluateChain(expr, environment);
  return expr.kind === "name" ? lookUp(expr, environment) : literalValue(expr);
}

const chaining = new Set(["+", "-", "*", "/", "&", "|", "&&", "||", ":"]);

/** Walks down the left side of `a + b + c` in a loop, since a sum may have thousands of terms. */
function evaluateChain(expr: CallExpr, environment: Environment): Value {
  const chain = [expr];
  for (let link = expr; isLink(link) && link.args[0]?.kind === "call";) chain.push((link = link.args[0]));
  let value = callFunction(chain.pop() ?? expr, environment);
  for (const link of chain.reverse()) value = callFunction(link, environment, new Map([[link.args[0], value]]));
  return value;
}

const isLink = ({ name }: CallExpr): boolean => chaining.has(name) || (name[0] === "%" && name !== "%>%");

function lookUp({ name, at }: NameExpr, environment: Environment): Value {
  const found = environment.find(name);
  if (found !== undefined) return found;
  const constant = builtinConstant(name);
  if (constant) return constant;
  const { session } = environment;
  if (session.builtin(name) || isVectorFunction(name, session.context)) return { kind: "function", name };
  if (name === "") throw new TildefitError("bad-argument", "An argument is empty.", { at });
  const hint = didYouMean(name, environment.names()) || didYouMean(name, session.builtinNames());
  throw new TildefitError("unknown-name", `There is no variable "${name}".${hint}`, { at });
}

const ANY_ARGUMENTS = ["..."];

/** Runs a call. `known` has the values of those of its arguments that are evaluated already. */
export function callFunction(
  call: CallExpr,
  environment: Environment,
  known?: Map<Expr, Value>,
  callee = calleeOf(call, environment),
): Value {
  const { session } = environment;
  try {
    session.context.tick();
    if (call.namespace) checkPackage(call.namespace);
    const { name, builtin: general = session.builtin(name) } = callee;
    const builtin =
      general?.methods || general?.ofMeans
        ? methodOf(general, name, call, environment, (known ??= new Map()))
        : general;
    if (!builtin && !isVectorFunction(name, session.context)) throw unknownFunction(name, environment);
    const named = name === call.name ? call : { ...call, name };
    const args = new Arguments(named, builtin?.parameters ?? ANY_ARGUMENTS, environment, known);
    const value = builtin ? builtin.run(args) : callOnVectors(args);
    if (builtin?.visibility !== "inherited") session.visible = builtin?.visibility !== "invisible";
    return value;
  } catch (error) {
    throw error instanceof TildefitError ? error.placedAt(call.at) : error;
  }
}

/** The method of a generic function for its first argument, which is evaluated into `known`. */
function methodOf(
  general: Builtin,
  name: string,
  call: CallExpr,
  environment: Environment,
  known: Map<Expr, Value>,
): Builtin {
  const names = call.args.map((_, i) => call.argNames?.[i]);
  const first = call.args[names.indexOf(general.parameters[0])] ?? call.args[names.indexOf(undefined)];
  if (!first) return general;
  if (!known.has(first)) known.set(first, evaluate(first, environment));
  const value = known.get(first);
  if (value?.kind === "printed" && value.methods) return value.methods[name] ?? general;
  if (value?.kind === "printed" && value.means) return general.ofMeans ?? general;
  if (value?.kind === "model" && value.model.fit.random && general.ofMixed) return general.ofMixed;
  return (value?.kind === "model" && general.methods?.get(value.model.kind)) || general;
}

/** As `callFunction`, but a model, and any model among its arguments, may wait for its rows. */
export function* evaluateWaiting(
  call: CallExpr,
  environment: Environment,
  known = new Map<Expr, Value>(),
): Task<Value> {
  const { session } = environment;
  const builtin = session.builtin(call.name);
  if (!builtin?.task) return callFunction(call, environment, known);
  for (const arg of call.args) {
    if (arg.kind === "call" && session.builtin(arg.name)?.task)
      known.set(arg, yield* evaluateWaiting(arg, environment));
  }
  try {
    if (call.namespace) checkPackage(call.namespace);
    return yield* builtin.task(new Arguments(call, builtin.parameters, environment, known));
  } catch (error) {
    throw error instanceof TildefitError ? error.placedAt(call.at) : error;
  }
}

function calleeOf({ name, namespace }: CallExpr, environment: Environment): FunctionValue {
  const variable = namespace ? undefined : environment.global.variables.get(name);
  const value = typeof variable === "function" ? undefined : variable;
  return value?.kind === "function" ? value : { kind: "function", name };
}

/** Calls a function on values, as `sapply` does. */
export function invoke(
  callee: FunctionValue,
  values: readonly Value[],
  environment: Environment,
  argNames?: readonly (string | undefined)[],
): Value {
  const known = new Map<Expr, Value>(values.map((value) => [nameExpr("_"), value]));
  return callFunction(
    { kind: "call", name: callee.name, args: [...known.keys()], argNames },
    environment,
    known,
    callee,
  );
}

function unknownFunction(name: string, { session }: Environment): TildefitError {
  const known = [...session.builtinNames(), ...vectorFunctions.keys(), ...session.context.functions.keys()];
  const hint = unknownFunctionHint(name, known);
  return new TildefitError("unknown-function", `tildefit has no function "${name}".${hint}`);
}
