import type { SavedPart } from "../../design/saved-part";
import type { Fit, FittedTerm, RandomEffects } from "../../fitted/fit";
import { loadNumbers } from "./parts";

function loadTerm(saved: SavedPart, { predictors, frame }: Pick<Fit, "predictors" | "frame">): FittedTerm {
  const predictor = saved.field("predictor").index(predictors.length);
  const { blocks = [] } = predictors[predictor];
  const names = saved.field("names").texts();
  const firstBlock = saved.field("firstBlock").index(blocks.length - Math.max(names.length, 1) + 1);
  const { levels } = frame.factors[blocks[firstBlock].factor];
  return {
    group: saved.field("group").text(),
    predictor,
    firstBlock,
    names,
    covariance: Float64Array.from(loadNumbers(saved.field("covariance"), names.length ** 2)),
    rank: saved.field("rank").index(names.length + 1),
    conditional: saved
      .field("conditional")
      .list((entry) => Float64Array.from(loadNumbers(entry, levels.length)), names.length ** 2),
  };
}

/** What a mixed model has beside its linear predictors, which hold the effects themselves. */
export function loadRandomEffects(
  saved: SavedPart,
  fit: Pick<Fit, "predictors" | "frame">,
  size: number,
): RandomEffects {
  return {
    terms: saved.field("terms").list((term) => loadTerm(term, fit)),
    logLik: saved.field("logLik").number(),
    df: saved.field("df").number(),
    reml: saved.optional("reml")?.flag(),
    nodes: saved.optional("nodes")?.number(),
    squares: saved.optional("squares")?.number(),
    trials: saved.optional("trials")?.number(),
    variability: saved.optional("variability")?.list((change) => Float64Array.from(loadNumbers(change, size * size))),
  };
}
