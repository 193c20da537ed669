import type { Context } from "../../context";
import type { FrameSpec } from "../../design/frame-spec";
import { flag } from "../../design/frozen";
import type { ModelFrame } from "../../design/model-frame";
import { splitStrata } from "../../design/strata";
import { expandTerms } from "../../design/terms";
import { TildefitError } from "../../errors";
import { fold, namesIn, withArguments } from "../../expr/substitute";
import { checkFormulas } from "../../models/kind";
import { expressionOption, flagOption, type OptionTable } from "../../models/options";
import { specOf, type RowsRequest } from "../../models/request";
import { deparse } from "../../parser/deparse";
import { call, isCall, number, type CallExpr, type Expr } from "../../parser/expr";
import type { RiskSets } from "./risk-sets";

/** The frame of a request whose response is censored on the right. Each of `groups` gets a factor slot. */
export function survivalSpec(
  request: RowsRequest,
  sides: readonly Expr[],
  groups: readonly (Expr | undefined)[],
): FrameSpec {
  checkFormulas(request);
  const callee = request.kind.name;
  if (request.dataset.kind === "table") {
    const message = `${callee}() needs its rows in order of time, so it cannot run in a database. Give it a stream of them.`;
    throw new TildefitError("unsupported", message);
  }
  return specOf(request, "real", {
    sides,
    groups: groups.filter((group) => group !== undefined),
    allowsCensoring: true,
  });
}

export function checkRightCensored({ censoring }: ModelFrame, callee: string): void {
  if (censoring === "right" || censoring === "counting") return;
  const remedy = censoring ? " For other censoring, use survreg()." : "";
  const message = `${callee}() needs a response such as Surv(time, status) or Surv(start, stop, status).${remedy}`;
  throw new TildefitError("bad-response", message);
}

/** The factor slot of one of the groups. */
export function slotOf({ factors }: ModelFrame, group?: Expr): number | undefined {
  return group && factors.findIndex(({ label }) => label === deparse(group));
}

/** The options that ask for standard errors which allow for clusters. */
export interface RobustSettings {
  readonly cluster?: Expr;
  readonly id?: Expr;
  readonly robust?: boolean;
}

export const robustOptions: OptionTable<RobustSettings> = {
  cluster: expressionOption,
  id: expressionOption,
  robust: { ...flagOption, write: (value) => (value ? "TRUE" : "FALSE") },
};

/** Takes any term `cluster(id)` out of a right-hand side, and gives the factor of the clusters. */
export function splitCluster(right: Expr, { cluster, id }: RobustSettings): { right: Expr; clusters?: Expr } {
  const terms: CallExpr[] = [];
  fold(right, (expr) => void (isCall(expr, "cluster") && terms.push(expr)));
  if (terms.length + Number(cluster !== undefined) > 1 || terms.some(({ args }) => args.length !== 1))
    throw new TildefitError("bad-formula", "A model takes one cluster, of one variable.", { at: terms[0].at });
  const without = (expr: Expr, args: Expr[]): Expr =>
    expr === terms[0] ? number(1) : expr.kind === "call" ? withArguments(expr, args) : expr;
  const given = cluster ?? terms[0]?.args[0] ?? id;
  return { right: terms.length > 0 ? fold(right, without) : right, clusters: given && call("as.factor", given) };
}

/** As in R, errors are robust if there are clusters, if weights are not whole, or if an `id` has several events. */
export function isRobust(
  { robust, cluster, id }: RobustSettings,
  { weights, status }: RiskSets,
  codes?: Int32Array,
): boolean {
  if (robust !== undefined) return robust;
  if (weights && !weights.every(Number.isInteger)) return true;
  if (!codes || cluster || !id) return codes !== undefined;
  const withEvents = codes.filter((_, row) => status[row] === 1);
  return new Set(withEvents).size < withEvents.length;
}

/** All the calls of `strata()` in a right-hand side, as one. One that is part of an interaction stratifies too. */
export function strataIn(right: Expr): Expr | undefined {
  const found = new Map<string, Expr>();
  fold(right, (expr) => void (isCall(expr, "strata") && found.set(deparse(expr), expr)));
  return splitStrata([...found.values()].reduce((sum, term) => call("+", sum, term), number(1))).strata;
}

/** The groups that the variables of a right-hand side make, as one factor. */
export function groupsIn(right: Expr, context: Context): Expr | undefined {
  if (namesIn(right).has("."))
    throw new TildefitError("bad-formula", 'Name the variables that make the groups, in place of ".".', {
      at: right.at,
    });
  const { terms, variables, offsets } = expandTerms(right, {}, context);
  if (offsets.length > 0 || terms.some((term) => term.variables.length > 1))
    throw new TildefitError(
      "bad-formula",
      "Curves are for groups, so the formula joins variables with + alone, and has no offset.",
      {
        at: right.at,
      },
    );
  const parts = terms.map(({ label }) => variables.get(label)!);
  if (parts.length === 0) return undefined;
  const isShort = parts.every((part) => isCall(part, "strata"));
  return { ...call("strata", ...parts, flag(isShort)), argNames: [...parts.map(() => undefined), "shortlabel"] };
}
