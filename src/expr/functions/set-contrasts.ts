import type { Factor } from "../../data/column";
import type { Expr } from "../../parser/expr";
import { codingNames } from "./coding-names";
import { checkContrasts, codingMatrix, defaultCoding } from "./contrasts";
import { asFactor } from "./factors";
import type { Arguments, VectorFunction } from "./vector-function";

/** The coding that a bare name such as `sum` or `contr.sum` means as the second argument of `C`. */
export function codingNamed(expr: Expr | undefined): string | undefined {
  if (expr?.kind !== "name") return undefined;
  return codingNames.find((coding) => coding === expr.name || coding === `contr.${expr.name}`);
}

function withContrasts(args: Arguments): Factor {
  const x = asFactor(args.column("object"));
  const given =
    codingNamed(args.named.get("contr")) ?? args.optional("contr") ?? defaultCoding(x.ordered, args.codings);
  const count = args.count("how.many", 1, Math.max(x.levels.length - 1, 1));
  if (typeof given !== "string" && given.kind !== "text") args.context.allocate(x.levels.length * count);
  const coding = checkContrasts(x, given, count);
  if (typeof coding !== "string" || (!args.named.has("base") && !args.named.has("how.many")))
    return { ...x, contrasts: coding };
  return { ...x, contrasts: checkContrasts(x, codingMatrix(args, coding, x.levels), count) };
}

/** R's `C`. */
export const setContrasts: VectorFunction = {
  parameters: ["object", "contr", "how.many", "base"],
  rowWise: ["object"],
  apply: withContrasts,
};
