import type { Context } from "../../context";
import type { Design } from "../../design/model-frame";
import type { Prepared } from "../../design/prepare";
import { containsTerm, expandTerms } from "../../design/terms";
import { TildefitError } from "../../errors";
import { call, isCall, type Expr } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import { isFormula, type MixtureFamily } from "./family";

/** The terms whose coefficients all components have in common, as the right side of a formula. */
export function commonTermsOf({ shared }: Pick<MixtureFamily, "shared">): Expr | undefined {
  const formulas = shared.filter(isFormula);
  return formulas.length > 0
    ? formulas.map((text) => rightSide(text, "shared")).reduce((a, b) => call("+", a, b))
    : undefined;
}

export function rightSide(formula: unknown, option: string): Expr {
  const expr = typeof formula === "string" ? parseExpression(formula) : undefined;
  if (expr && isCall(expr, "~") && expr.args.length === 1) return expr.args[0];
  throw new TildefitError("bad-argument", `${option} must be a one-sided formula, such as ~ x.`, { at: expr?.at });
}

/** The design with only some of its terms, where 0 is the intercept. */
function withTerms(design: Design, keeps: (term: number) => boolean): Design {
  const kept = design.termLabels.map((_, i) => i + 1).filter(keeps);
  const columns = design.columns
    .filter(({ term }) => keeps(term))
    .map((column) => ({ ...column, term: kept.indexOf(column.term) + 1 }));
  return {
    columns,
    termLabels: kept.map((term) => design.termLabels[term - 1]),
    intercept: design.intercept && keeps(0),
  };
}

/** A mixture's designs. The formula's is divided into what each component has for itself, and what is `common`. */
export interface MixtureDesigns {
  readonly formula: Design;
  readonly common?: Design;
  readonly odds?: Design;
}

/** With no terms, as in `shared = ~ 1`, it is the intercept that is common. */
export function designsOf(
  { designs: [whole, odds], terms }: Prepared,
  mixture: MixtureFamily,
  context: Context,
): MixtureDesigns {
  const written = commonTermsOf(mixture);
  if (!written) return { formula: whole, odds };
  const shared = expandTerms(written, {}, context).terms;
  const isCommon = (position: number): boolean => {
    const own = terms[0].terms[position - 1];
    return own ? shared.some((term) => containsTerm(term, own) && containsTerm(own, term)) : shared.length === 0;
  };
  const formula = { ...withTerms(whole, (position) => !isCommon(position)), offset: whole.offset };
  return { formula, common: withTerms(whole, isCommon), odds };
}
