import { exprReader, exprWriter } from "../../design/save";
import { saveNumber, type SavedNumber, type SavedPart } from "../../design/saved-part";
import { TildefitError } from "../../errors";
import { nativeOf } from "../../expr/native";
import { compile } from "../../expr/program";
import { fold } from "../../expr/substitute";
import type { Family } from "../../families/family";
import type { Theta } from "../../families/negative-binomial";
import type { Expr } from "../../parser/expr";

export const saveNumbers = (values: ArrayLike<number>): SavedNumber[] => Array.from(values, saveNumber);

export const loadNumbers = (saved: SavedPart, length?: number): number[] => saved.list((item) => item.number(), length);

export const loadTheta = (theta: SavedPart): Theta => ({
  estimate: theta.field("estimate").number(),
  stdError: theta.field("stdError").number(),
});

/** Writes formulas of numbers as positions in `nodes`. */
export function formulaWriter(family: Family): { nodes: readonly object[]; save(expr: Expr): number } {
  const { nodes, save } = exprWriter();
  const checked = new Map<Expr, void>();
  const check = (expr: Expr): void => {
    if (!nativeOf(expr)) return;
    const message = `The family ${family.name} has TypeScript functions, which cannot be saved. Write its logDensity as a string.`;
    throw new TildefitError("unsupported", message);
  };
  return { nodes, save: (expr) => (fold(expr, check, checked), save(expr)) };
}

/** Reads what `formulaWriter` wrote. */
export function formulaReader(nodes: SavedPart): (position: SavedPart) => Expr {
  const exprAt = exprReader(nodes);
  return (position) => {
    const expr = exprAt(position);
    try {
      compile([expr]);
    } catch {
      throw position.damaged("a formula of numbers that this version of tildefit can compute");
    }
    return expr;
  };
}
