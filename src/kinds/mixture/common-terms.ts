import type { Context } from "../../context";
import type { Formula } from "../../design/formula";
import type { Design } from "../../design/model-frame";
import type { Prepared } from "../../design/prepare";
import { containsTerm, expandTerms } from "../../design/terms";
import { TildefitError } from "../../errors";
import { ZERO } from "../../expr/algebra";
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
  /** By the name of their parameter. */
  readonly further: ReadonlyMap<string, Design>;
}

/** The intercept is common only if it is written, as in `shared = ~ 1 + x`. */
export function designsOf(
  { designs: [whole, ...others], terms }: Prepared,
  { parameters = [] }: Formula,
  mixture: MixtureFamily,
  context: Context,
): MixtureDesigns {
  const further = new Map(parameters.map(({ name }, i) => [name, others[i]]));
  const odds = others[parameters.length];
  const written = commonTermsOf(mixture);
  if (!written) return { formula: whole, odds, further };
  if (!expandTerms(written, {}, context).intercept) {
    const message = "shared cannot remove the intercept. Each component has its own, unless shared has the term 1.";
    throw new TildefitError("bad-formula", message);
  }
  const { terms: shared, intercept } = expandTerms(call("+", ZERO, written), {}, context);
  const isCommon = (position: number): boolean => {
    const own = terms[0].terms[position - 1];
    return own ? shared.some((term) => containsTerm(term, own) && containsTerm(own, term)) : intercept;
  };
  const formula = { ...withTerms(whole, (position) => !isCommon(position)), offset: whole.offset };
  return { formula, common: withTerms(whole, isCommon), odds, further };
}
