import type { Context } from "../../context";
import type { DataFrame } from "../../data/frame";
import type { Design, ModelFrame } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import type { Labels } from "../../estimate/fit-family";
import { fitPath } from "../../estimate/path";
import type { Training } from "../../estimate/training";
import { underCensoring } from "../../families/censored";
import { gaussian } from "../../families/gaussian";
import { countsZeroWeights } from "../../families/loss";
import { columnsReadBy, fitRequest, specOf, type Fitted, type ModelRequest } from "../../models/request";
import type { Task } from "../../task";
import { pathControlOf } from "./control";
import { crossValidate, FOLD, foldsOf, type FoldSettings } from "./cross-validation";
import { measureOf } from "./measures";
import { estimateAt, type PathFit } from "./path-fit";

/** The limits on terms and columns guard a p × p matrix. A path needs none, and may have this many times more. */
const WIDER = 20;

/** The response of the frame that is made of R's matrices. */
export const MATRIX_RESPONSE = "(y)";

/** The columns of a matrix keep their names as they are, without backquotes. */
function withPlainNames(design: Design, { numbers }: ModelFrame): Design {
  const columns = design.columns.map((column) => {
    const expr = column.numbers.length === 1 ? numbers[column.numbers[0]].expr : undefined;
    return expr?.kind === "name" && column.name[0] === "`" ? { ...column, name: expr.name } : column;
  });
  return { ...design, columns };
}

/** Fits a path, and cross-validates it if the kind is `cv.glmnet`. */
export function* fitPenalised(request: ModelRequest<FoldSettings>, outer: Context): Task<Fitted<PathFit>> {
  const { settings, dataset, formula } = request;
  const { family: chosen = { family: gaussian(), isText: true }, foldid } = settings;
  const kind = request.kind.name as PathFit["kind"];
  if (kind === "cv.glmnet" && dataset.kind !== "frame")
    throw new TildefitError(
      "unsupported",
      "Cross-validation fits a path for each fold, and so needs its rows in memory.",
    );
  const inputs = [
    ...(columnsReadBy(chosen.family) ?? []),
    ...(foldid && "kind" in foldid ? [{ name: FOLD, expr: foldid }] : []),
  ];
  const spec = specOf(request, chosen.family.support.name, {
    inputs,
    allowsCensoring: true,
    keepZeroWeights: countsZeroWeights(chosen.family),
  });
  const { limits } = outer;
  const wider = { ...limits, terms: WIDER * limits.terms, modelColumns: WIDER * limits.modelColumns };

  function* work({ prepared, rows }: Training, labels: Labels, told: Context): Task<PathFit> {
    const [{ frame, chunk, count }, context] = [prepared, { ...told, limits }];
    const isOfMatrix = formula.response?.kind === "name" && formula.response.name === MATRIX_RESPONSE;
    const design = isOfMatrix ? withPlainNames(prepared.designs[0], frame) : prepared.designs[0];
    const family = underCensoring(chosen.family, frame.censoring);
    const model = { rows, chunk, design, family, hasIntercept: design.intercept && settings.intercept !== false };
    const control = pathControlOf(settings, design);
    const measure = kind === "cv.glmnet" ? measureOf(settings.typeMeasure, { ...chosen, family }) : undefined;
    const folds = measure && foldsOf(settings, prepared, (dataset as DataFrame).rowCount);
    const { iterations, ...path } = yield* fitPath(model, control, context);
    const crossValidation = measure && (yield* crossValidate(model, control, path, folds!, measure, context));
    return {
      ...labels,
      ...estimateAt(
        { family, frame, design },
        path,
        crossValidation?.lambda1se ?? path.solutions.at(-1)!.lambda,
        count,
      ),
      kind,
      family,
      frame,
      path,
      alpha: control.alpha,
      crossValidation,
      folds,
      classes: frame.classes,
      covariance: new Float64Array(),
      method: "coordinate descent",
      iterations,
      converged: path.ending !== "no-convergence",
      history: [],
      nobs: count,
      missing: prepared.missing,
    };
  }
  return yield* fitRequest(request, spec, { ...outer, limits: wider }, work);
}
