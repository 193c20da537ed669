import type { SavedPart } from "../../design/saved-part";
import type { CovarianceRule } from "../../inference/absorbed/covariance";
import type { FirstStage, InstrumentTest } from "../../inference/absorbed/instrument-tests";
import type { Fit } from "../../fitted/fit";
import { loadNumbers } from "../../models/saved/parts";

/** A factor and how many of its levels have rows. */
export interface LevelCount {
  readonly label: string;
  readonly count: number;
  /** The connected sets that an absorbed factor forms with the first, if there are several. */
  readonly sets?: number;
}

/** Rows that were left out because their own effects fit them exactly. */
export interface Dropped {
  readonly singletons: number;
  readonly perfect: number;
}

/** What such a fit has beyond every fit's fields. */
export interface AbsorbedDetails {
  /** One for each of its predictor's blocks. */
  readonly absorbed: readonly LevelCount[];
  readonly dropped: Dropped;
  readonly vcov: CovarianceRule["type"] | "given";
  readonly clusters: readonly LevelCount[];
  /** By least squares: what the factors alone leave of the response, and what the last stage leaves. Otherwise NaN. */
  readonly withinSquares: number;
  readonly lastStageSquares: number;
  /** Of a GLM with an offset: the deviance of a constant mean, against which fixest measures a pseudo-R². */
  readonly constantDeviance?: number;
  readonly tests: readonly InstrumentTest[];
  readonly firstStages: readonly FirstStage[];
}

/** A fit with absorbed factors or instruments. Its `rank` counts the effects, and its covariance is the one asked for. */
export interface AbsorbedFit extends Fit {
  readonly details: AbsorbedDetails;
}

const loadCounts = (saved: SavedPart, length?: number): LevelCount[] =>
  saved.list(
    (item) => ({
      label: item.field("label").text(),
      count: item.field("count").number(),
      ...(item.optional("sets") && { sets: item.field("sets").number() }),
    }),
    length,
  );

function loadTest(saved: SavedPart): InstrumentTest {
  const [statistic, df1, pValue] = ["statistic", "df1", "pValue"].map((key) => saved.field(key).number());
  const test = saved.field("test").choice(["first-stage F", "first-stage Wald", "Wu-Hausman", "Sargan"]);
  const [term, df2] = [saved.optional("term")?.text(), saved.optional("df2")?.number()];
  return { test, ...(term !== undefined && { term }), statistic, df1, ...(df2 !== undefined && { df2 }), pValue };
}

function loadFirstStage(saved: SavedPart): FirstStage {
  const names = saved.field("names").texts();
  const [estimates, stdErrors] = ["estimates", "stdErrors"].map((key) => loadNumbers(saved.field(key), names.length));
  return { term: saved.field("term").text(), names, estimates, stdErrors, df: saved.field("df").number() };
}

export const savedDetails = {
  save: ({ details }: AbsorbedFit): object => details,
  load(saved: SavedPart, fit: Fit): AbsorbedFit {
    const [singletons, perfect] = ["singletons", "perfect"].map((key) => saved.field("dropped").field(key).number());
    const details = {
      absorbed: loadCounts(saved.field("absorbed"), fit.predictors[0].blocks?.length ?? 0),
      dropped: { singletons, perfect },
      vcov: saved.field("vcov").choice(["iid", "hetero", "cluster"]),
      clusters: loadCounts(saved.field("clusters")),
      withinSquares: saved.field("withinSquares").number(),
      lastStageSquares: saved.field("lastStageSquares").number(),
      ...(saved.optional("constantDeviance") && { constantDeviance: saved.field("constantDeviance").number() }),
      tests: saved.field("tests").list(loadTest),
      firstStages: saved.field("firstStages").list(loadFirstStage),
    };
    return { ...fit, details };
  },
};
