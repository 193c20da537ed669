import { TildefitError } from "../errors";
import { memoized, memoizedByItems } from "../memo";
import { call, isCall, name, number, type CallExpr, type Expr } from "../parser/expr";
import { negated } from "./algebra";
import type { Native } from "./native";
import type { Primitive } from "./primitive";
import { builtIn, formulaAt, primitiveOf } from "./primitives";
import { fold, template } from "./substitute";

/** One distinct value in a set of expressions: a constant, an input, or a primitive of earlier nodes. */
export interface Node {
  readonly expr: Expr;
  readonly primitive?: Primitive;
  readonly operands: readonly number[];
}

/** Expressions with their definitions expanded and their common parts merged, in an order of evaluation. */
export interface Program {
  readonly nodes: readonly Node[];
  readonly outputs: readonly number[];
  /** The variables that it reads. */
  readonly inputs: readonly string[];
}

/** The program of these very expression objects. It is compiled once, and lives as long as they do. */
export const compile = memoizedByItems(build);

function build(exprs: readonly Expr[]): Program {
  const nodes: Node[] = [];
  const natives: Native[] = [];
  const byKey = new Map<string, number>();
  const known = new Map<Expr, number>();
  const add = (key: string, node: Node): number => {
    if (!byKey.has(key)) byKey.set(key, nodes.push(node) - 1);
    return byKey.get(key) as number;
  };
  const visit = (expr: Expr, operands: number[]): number => {
    if (expr.kind === "name") return add(`$${expr.name}`, { expr, operands });
    if (expr.kind !== "call") return add(`#${constantOf(expr)}`, { expr: number(constantOf(expr)), operands });
    const primitive = primitiveOf(expr);
    if (primitive.native) {
      if (!natives.includes(primitive.native)) natives.push(primitive.native);
      return add(`@${natives.indexOf(primitive.native)} ${operands.join()}`, { expr, primitive, operands });
    }
    const plainer = primitive.definition ? formulaAt(primitive.definition, expr) : cheaper(expr);
    return plainer
      ? fold(plainer, visit, known)
      : add(`${expr.name} ${operands.join()}`, { expr, primitive, operands });
  };
  const outputs = exprs.map((expr) => fold(expr, visit, known));
  return { nodes, outputs, inputs: nodes.flatMap(({ expr }) => (expr.kind === "name" ? [expr.name] : [])) };
}

function constantOf(expr: Expr): number {
  if (expr.kind === "number") return expr.value;
  if (expr.kind === "logical") return expr.value === null ? NaN : Number(expr.value);
  throw new TildefitError("bad-argument", "Only numbers can stand here.", { at: expr.at });
}

const POWERS = new Map([
  [2, "x * x"],
  [3, "x * x * x"],
  [0.5, "sqrt(x)"],
  [-1, "1 / x"],
]);

/** The same value by faster kernels, or in a form that more nodes share. */
function cheaper(expr: CallExpr): Expr | undefined {
  const [x, y] = expr.args;
  const power = expr.name === "^" && y.kind === "number" && POWERS.get(y.value);
  if (power) return template(power, { x });
  const opposite = isCall(expr, "abs") && negated(x);
  return opposite ? call("abs", opposite) : undefined;
}

/** The program without its functions, to post to a worker; nothing if it calls one of the user's. */
export const portable = /* @__PURE__ */ memoized((program: Program): Program | undefined => {
  const nodes = program.nodes.map(({ expr, operands }): Node => {
    if (expr.kind === "call") return { expr: call(expr.name, ...operands.map(number)), operands };
    return { expr: expr.kind === "name" ? name(expr.name) : expr, operands };
  });
  const isOurs = ({ expr, primitive }: Node): boolean => expr.kind !== "call" || primitive === builtIn(expr);
  return program.nodes.every(isOurs) ? { ...program, nodes } : undefined;
});

/** A portable program with its functions back. */
export function revived(program: Program): Program {
  const revive = (node: Node): Node => (node.expr.kind === "call" ? { ...node, primitive: builtIn(node.expr) } : node);
  return { ...program, nodes: program.nodes.map(revive) };
}
