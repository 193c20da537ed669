import { TildefitError, type Position } from "../errors";
import { isCall, type CallExpr, type Expr } from "./expr";

/** The arguments of a call, as the grammar collects them. */
export interface ArgumentList {
  readonly args: Expr[];
  argNames?: (string | undefined)[];
}

export function callAt(name: string, { args, argNames }: ArgumentList, at: Position | undefined): CallExpr {
  if (!argNames) return { kind: "call", name, args, at };
  return { kind: "call", name, args, argNames: args.map((_, index) => argNames[index]), at };
}

/** The arguments with an unnamed one before them. */
export function prepend(first: Expr, { args, argNames }: Pick<CallExpr, "args" | "argNames">): ArgumentList {
  return { args: [first, ...args], argNames: argNames && [undefined, ...argNames] };
}

/** `callee(…)`. A callee that is no name, as in `family$linkinv(eta)`, becomes the first argument of a call to `()`. */
export function application(callee: Expr, list: ArgumentList, at: Position): CallExpr {
  if (callee.kind === "name") return callAt(callee.name, list, callee.at);
  if (callee.kind === "string") return callAt(callee.value, list, callee.at);
  if (isCall(callee, "::") && callee.args[0]?.kind === "name" && callee.args[1]?.kind === "name") {
    return { ...callAt(callee.args[1].name, list, callee.args[0].at), namespace: callee.args[0].name };
  }
  return callAt("()", prepend(callee, list), at);
}

/** `left operator right`, with `->`, `**` and the pipe rewritten as R's parser rewrites them. */
export function binary(operator: string, left: Expr, right: Expr, at: Position): CallExpr {
  if (operator === "|>") return pipe(left, right, at);
  if (operator === "->") return { kind: "call", name: "<-", args: [right, left], at };
  if (operator === "->>") return { kind: "call", name: "<<-", args: [right, left], at };
  return { kind: "call", name: operator, args: [left, right], at };
}

function pipe(left: Expr, right: Expr, at: Position): CallExpr {
  if (right.kind !== "call" || right.name === "(") {
    throw new TildefitError("syntax", "The right side of |> must be a call, such as summary().", { at });
  }
  const placeholder = right.args.findIndex((arg) => arg.kind === "name" && arg.name === "_");
  if (placeholder < 0) return { ...right, ...prepend(left, right) };
  return { ...right, args: right.args.with(placeholder, left) };
}
