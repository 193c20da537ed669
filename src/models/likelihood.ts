import { createContext } from "../context";
import { prepare } from "../design/prepare";
import { sourceOf } from "../design/source";
import { toFrame } from "../data/convert";
import { toFamily, type FamilyLike } from "../families/define";
import { gaussian } from "../families/gaussian";
import { observedLoss } from "../families/loss";
import { isMixture } from "../families/mixture";
import { checkResponse } from "../estimate/response";
import { basisOf, constantBasis } from "../likelihood/basis";
import { localRows } from "../likelihood/local-rows";
import { problemOf } from "../likelihood/problem";
import { objectiveOf, type Objective } from "../optim/objective";
import { checkOptions } from "../suggest";
import { runSync } from "../task";
import { mixtureLikelihood } from "../kinds/mixture/likelihood";
import { modelOptionNames, requestOf, specOf, type ModelOptions } from "./request";

/** The options of `likelihood`. */
export interface LikelihoodOptions extends ModelOptions {
  readonly family?: FamilyLike;
}

/**
 * A model's log-likelihood, with its exact gradient and observed Hessian. The parameters are the coefficients, and then
 * the family's other parameters on the scale of their links. A dispersion is held at 1, and a family with no density
 * gives its quasi-likelihood, minus half the deviance. Each call is one pass over the rows.
 */
export function likelihood(formula: string, options: LikelihoodOptions): Objective {
  checkOptions("likelihood", options, [...modelOptionNames, "family"]);
  const context = createContext(options);
  const family = toFamily(options.family ?? gaussian);
  const request = requestOf("likelihood", formula, options, context);
  if (isMixture(family)) return mixtureLikelihood(request, family, context);
  const spec = specOf(request, family.support.name);
  const prepared = runSync(prepare(spec, sourceOf(toFrame(options.data)), context));
  const rows = localRows(prepared, context);
  runSync(checkResponse(rows, family, context));

  const [design] = prepared.designs;
  const others = family.parameters.slice(1);
  const columns = [
    { basis: basisOf(design, rows.frame), offset: design.offset },
    ...others.map(() => ({ basis: constantBasis })),
  ];
  const names = [
    ...design.columns.map((column) => column.name),
    ...others.map(({ name, link }) => (link.name === "identity" ? name : `${link.name}(${name})`)),
  ];
  return objectiveOf(names, problemOf(rows, observedLoss(family), columns));
}
