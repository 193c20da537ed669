import type { SavedPart } from "../../design/saved-part";
import type { ResidualSummary } from "../../report/model-summary";
import type { ModelKind } from "../kind";
import type { Model } from "../model";
import { loadFamily } from "./family";
import { loadFit } from "./fit";
import { loadNumbers } from "./parts";

function loadResiduals(saved: SavedPart): ResidualSummary {
  // The quartiles of five quartiles are themselves.
  return {
    values: Float64Array.from(loadNumbers(saved.field("quartiles"), 5)),
    weighted: saved.field("weighted").flag(),
    nameOf: String,
  };
}

/** A saved model of one of these kinds. */
export function loadAmong(kinds: readonly ModelKind[], saved: SavedPart): Model {
  const name = saved.field("kind").choice(kinds.map((kind) => kind.name));
  const kind = kinds.find((known) => known.name === name)!;
  const family = kind.family?.load(saved.field("family").field("parts")) ?? loadFamily(saved.field("family"));
  const fit = loadFit(saved, { kind: name, conventions: kind.conventions, family });
  const [logLik, df, nullDeviance, dfNull] = ["logLik", "df", "nullDeviance", "dfNull"].map((key) =>
    saved.field("statistics").field(key).number(),
  );
  const details = saved.field("details");
  const residuals = details.optional("residuals");
  return kind.model({
    kind,
    fit: kind.details?.load(details, fit) ?? fit,
    goodness: { logLik, df, nullDeviance, dfNull },
    residuals: residuals && loadResiduals(residuals),
  });
}
