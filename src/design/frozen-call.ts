import type { Column } from "../data/column";
import { numbers } from "../expr/functions/coerce";
import type { BasisExpansion } from "../expr/functions/transform";
import { Arguments, type Vector, type VectorFunction } from "../expr/functions/vector-function";
import type { CallExpr, Expr } from "../parser/expr";
import type { Freezer } from "./freezer";
import { emptied, literalOf, type Frozen, type PerRow } from "./frozen";

/** A call whose arguments are frozen. */
export class FrozenCall {
  /** The arguments' whole values. */
  readonly args: Arguments;

  constructor(
    readonly freezer: Freezer,
    readonly written: CallExpr,
    readonly definition: VectorFunction,
    readonly frozen: Map<Expr, Frozen>,
  ) {
    this.args = this.#arguments((expr) => freezer.whole(frozen.get(expr)!, written));
  }

  #arguments(evaluate: (expr: Expr) => Vector): Arguments {
    const { context, lookup } = this.freezer;
    return new Arguments(this.written, this.definition.parameters, evaluate, context, lookup.scope?.codings);
  }

  /** The arguments that hold a value for each row. */
  rowArguments(): Expr[] {
    const { named, extras } = this.args;
    return (this.definition.rowWise ?? []).flatMap((parameter) =>
      parameter === "..." ? extras.map(({ expr }) => expr) : (named.get(parameter) ?? []),
    );
  }

  /** An argument that must be one column. */
  rows(argument: Expr): PerRow {
    const rows = this.freezer.toRows(this.frozen.get(argument)!);
    if (rows.kind === "matrix") throw this.args.error("takes one column here, not a matrix.");
    return rows;
  }

  /** An argument that must be numbers. */
  basisOf(argument: Expr): BasisExpansion {
    const rows = this.freezer.toRows(this.frozen.get(argument)!);
    if (rows.kind === "matrix") return rows;
    this.args.numbersOf(rows.like, argument);
    return { columns: [rows.expr] };
  }

  /** The function's result with stand-ins for some arguments. On no rows, that checks the call and gives its type. */
  applyTo(standIns: ReadonlyMap<Expr, Column>): Column {
    return (
      this.definition.apply(this.#arguments((expr) => standIns.get(expr) ?? this.args.valueOf(expr))) ?? numbers([])
    );
  }

  /** The same call on frozen rows, with its options written out under their full names. */
  rebuild(rows: ReadonlyMap<Expr, PerRow>): CallExpr {
    const args: Expr[] = [];
    const argNames: (string | undefined)[] = [];
    this.definition.parameters.forEach((parameter, position) => {
      const given =
        parameter === "..." ? this.args.extras.map(({ expr }) => expr) : [this.args.named.get(parameter) ?? []].flat();
      for (const expr of given) {
        argNames.push(parameter === "..." || (rows.has(expr) && args.length === position) ? undefined : parameter);
        args.push(rows.get(expr)?.expr ?? literalOf(this.args.valueOf(expr)));
      }
    });
    return { kind: "call", name: this.written.name, args, ...(argNames.some(Boolean) && { argNames }) };
  }

  /** The result of a row-wise function that needs no rule of its own. */
  onRows(rows: ReadonlyMap<Expr, PerRow>): PerRow {
    const like = emptied(this.applyTo(new Map([...rows].map(([expr, { like }]) => [expr, like]))));
    return { kind: "rows", expr: this.rebuild(rows), like, hasFixedLevels: like.kind === "factor" };
  }

  constant(value: Vector): Frozen {
    return { kind: "constant", value, origin: this.written };
  }
}
