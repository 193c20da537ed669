import { printable } from "../errors";
import { deparse } from "../parser/deparse";
import type { Expr } from "../parser/expr";
import { spaces, widthOf } from "./text";

/** Where a line may end, from the loosest binding to the tightest. */
const BREAKS = [
  [", "],
  [" ~ "],
  [" | ", " || "],
  [" & ", " && "],
  [" == ", " != ", " < ", " > ", " <= ", " >= "],
  [" + ", " - "],
  [" * "],
  [" %in% "],
];

const PIECE = /"(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`|, | %in% | [~|&=!<>+*-]{1,2} |[^]/gu;

/** A call or formula on as many lines as R gives it: each ends at the first comma or operator past `cutoff`. */
export function callText(call: Expr, cutoff = 60): string {
  const lines = [""];
  // The breaks whose operand is still being written. Each indents the lines after it.
  let open: { depth: number; binding: number }[] = [];
  let depth = 0;
  for (const [piece] of printable(deparse(call)).matchAll(PIECE)) {
    lines[lines.length - 1] += piece;
    if (piece === "(" || piece === "[") depth++;
    if (piece === ")" || piece === "]") depth--;
    const binding = BREAKS.findIndex((separators) => separators.includes(piece));
    const isEnded = (made: (typeof open)[number]): boolean =>
      made.depth > depth || (made.depth === depth && binding >= 0 && made.binding >= Math.max(1, binding));
    open = open.filter((made) => !isEnded(made));
    if (binding < 0 || widthOf(lines.at(-1)!) <= cutoff) continue;
    if (!open.some((made) => made.depth === depth && made.binding === binding)) open.push({ depth, binding });
    lines.push(spaces(2 * open.length + 2 * Math.min(open.length, 4)));
  }
  return lines.join("\n");
}
