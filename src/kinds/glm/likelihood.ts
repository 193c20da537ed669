import type { Context } from "../../context";
import { toFrame } from "../../data/convert";
import { prepare } from "../../design/prepare";
import { sourceOf } from "../../design/source";
import { checkResponse } from "../../estimate/response";
import type { Family } from "../../families/family";
import { gaussian } from "../../families/gaussian";
import { observedLoss } from "../../families/loss";
import { basisOf, constantBasis } from "../../likelihood/basis";
import { localRows } from "../../likelihood/local-rows";
import { problemOf } from "../../likelihood/problem";
import { specOf, type ModelRequest } from "../../models/request";
import { objectiveOf, type Objective } from "../../optim/objective";
import { runSync } from "../../task";

/** The log-likelihood of a family whose first parameter follows the formula. */
export function familyLikelihood(request: ModelRequest<{ readonly family?: Family }>, context: Context): Objective {
  const { family = gaussian() } = request.settings;
  const spec = specOf(request, family.support.name);
  const prepared = runSync(prepare(spec, sourceOf(toFrame(request.dataset)), context));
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
