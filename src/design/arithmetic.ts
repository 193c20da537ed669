import { logicalPrimitives } from "../expr/functions/arithmetic";
import { publicPrimitives } from "../expr/primitives";
import { fold } from "../expr/substitute";
import { memoized } from "../memo";
import { call, number, type Expr, type NameExpr } from "../parser/expr";
import { isPrimitiveCall } from "./row-values";

/** An expression that only computes numbers from `names`, without its brackets and `I()`. */
export interface Arithmetic {
  readonly expr: Expr;
  readonly names: readonly NameExpr[];
}

/** Calls that give their argument unchanged. */
export const BRACKETS = ["(", "I", "offset"];

export const plainArithmetic = memoized((root: Expr): Arithmetic | undefined => {
  const names = new Map<string, NameExpr>();
  const expr = fold<Expr | undefined>(root, (node, args) => {
    if (node.kind === "name") return names.get(node.name) ?? (names.set(node.name, node), node);
    if (node.kind !== "call") return node.kind === "number" ? number(node.value) : undefined;
    if (node.argNames || !args.every((arg) => arg !== undefined)) return undefined;
    if (BRACKETS.includes(node.name) && args.length === 1) return args[0];
    const givesNumbers = publicPrimitives.has(node.name) && !logicalPrimitives.has(node.name) && node.name !== "ifelse";
    const readsRows = args.some(({ kind }) => kind !== "number");
    return givesNumbers && readsRows && isPrimitiveCall(node) ? call(node.name, ...args) : undefined;
  });
  return expr && names.size > 0 ? { expr, names: [...names.values()] } : undefined;
});
