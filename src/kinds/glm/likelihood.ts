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
import type { ModelRequest } from "../../models/request";
import { objectiveOf, type Objective } from "../../optim/objective";
import { runSync } from "../../task";
import { distributional } from "./parameters";

/** The log-likelihood of a family whose parameters follow their formulas. */
export function familyLikelihood(request: ModelRequest<{ readonly family?: Family }>, context: Context): Objective {
  const { family, spec, designsOf } = distributional(request, request.settings.family ?? gaussian());
  const prepared = runSync(prepare(spec, sourceOf(toFrame(request.dataset)), context));
  const rows = localRows(prepared, context);
  runSync(checkResponse(rows, family, context));

  const designs = designsOf(prepared);
  const columns = designs.map((design) =>
    design ? { basis: basisOf(design, rows.frame), offset: design.offset } : { basis: constantBasis },
  );
  const names = family.parameters.flatMap(
    ({ name, link }, k) =>
      designs[k]?.columns.map((column) => (k > 0 ? `${name}_` : "") + column.name) ??
      (link.name === "identity" ? name : `${link.name}(${name})`),
  );
  return objectiveOf(names, problemOf(rows, observedLoss(family), columns));
}
