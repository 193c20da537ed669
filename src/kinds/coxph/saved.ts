import type { SavedPart } from "../../design/saved-part";
import type { Fit } from "../../fitted/fit";
import { loadNumbers } from "../../models/saved/parts";
import type { Concordance } from "./concordance";
import type { Baseline, CoxDetails, CoxFit, CoxStatistics } from "./cox-fit";

export function saveCox({ cox: { statistics, ...details } }: CoxFit): object {
  return { ...details, ...statistics() };
}

const loadArray = (saved: SavedPart, length?: number): Float64Array => Float64Array.from(loadNumbers(saved, length));

function loadBaseline(saved: SavedPart, strataCount: number, rank: number): Baseline {
  const times = loadArray(saved.field("times"));
  const [nRisk, nEvent, nCensor, hazard, variance] = ["nRisk", "nEvent", "nCensor", "hazard", "variance"].map((key) =>
    loadArray(saved.field(key), times.length),
  );
  const starts = Int32Array.from(saved.field("starts").list((start) => start.index(times.length + 1), strataCount + 1));
  const [sizes, means] = [
    loadNumbers(saved.field("sizes"), strataCount),
    loadArray(saved.field("means"), rank * times.length),
  ];
  const shifts = saved.optional("shifts") && loadArray(saved.field("shifts"), times.length);
  return { times, starts, nRisk, nEvent, nCensor, sizes, hazard, variance, means, shifts };
}

export function loadCox(saved: SavedPart, fit: Fit): CoxFit {
  const [width, rank] = [fit.coefficients.names.length, fit.workingCoefficients.length];
  const strata = saved.optional("strata")?.index(fit.frame.factors.length);
  const figure = (key: keyof Concordance): number => saved.field("concordance").field(key).number();
  const statistics: CoxStatistics = {
    nullLogLik: saved.field("nullLogLik").number(),
    scoreTest: saved.field("scoreTest").number(),
    concordance: {
      concordance: figure("concordance"),
      stdError: figure("stdError"),
      concordant: figure("concordant"),
      discordant: figure("discordant"),
      tiedX: figure("tiedX"),
      tiedY: figure("tiedY"),
      tiedXY: figure("tiedXY"),
    },
    robustScoreTest: saved.optional("robustScoreTest")?.number(),
    baseline: loadBaseline(saved.field("baseline"), fit.frame.factors[strata ?? -1]?.levels.length ?? 1, rank),
  };
  const naive = saved.optional("naiveCovariance");
  const cox: CoxDetails = {
    ties: saved.field("ties").choice(["efron", "breslow"]),
    strata,
    means: loadNumbers(saved.field("means"), width),
    offset: saved.field("offset").number(),
    centres: loadNumbers(saved.field("centres"), width),
    naiveCovariance: naive && loadArray(naive, rank * rank),
    statistics: () => statistics,
  };
  return { ...fit, cox };
}
