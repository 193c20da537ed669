import { frameFromJson } from "../../design/save";
import type { SavedPart } from "../../design/saved-part";
import { printable, type Warning } from "../../errors";
import { isGlmFamily } from "../../families/family";
import type { Fit } from "../../fitted/fit";
import { startsOf } from "../../likelihood/problem";
import { loadNumbers } from "./parts";
import { loadPredictor } from "./predictors";
import { loadRandomEffects } from "./random-effects";

function loadCovariance(saved: SavedPart, size: number): Float64Array {
  if (Array.isArray(saved.value) && saved.value.length === 0) return new Float64Array();
  const rows = saved.list((row, index) => loadNumbers(row, index + 1), size);
  const covariance = new Float64Array(size * size);
  rows.forEach((row, i) => row.forEach((entry, j) => (covariance[i * size + j] = covariance[j * size + i] = entry)));
  return covariance;
}

/** What every saved model has, whatever its kind. */
export function loadFit(
  saved: SavedPart,
  { kind, conventions, family }: Pick<Fit, "kind" | "conventions" | "family">,
): Fit {
  const { frame, designs } = frameFromJson(saved.field("frame"));
  if (designs.length !== family.parameters.length)
    throw saved.field("frame").field("designs").damaged("one for each parameter");
  const predictors = saved
    .field("predictors")
    .list((part, k) => loadPredictor(part, designs[k], frame), designs.length);
  const size = startsOf(predictors)[predictors.length];
  const width = predictors.reduce((sum, part) => sum + part.names.length, 0);
  const [coefficients, statistics, solver, working] = ["coefficients", "statistics", "solver", "working"].map((key) =>
    saved.field(key),
  );
  const figure = (key: string): number => statistics.field(key).number();
  const random = saved.field("details").optional("random");
  return {
    kind,
    conventions,
    call: saved.field("call").text(),
    formula: saved.field("formula").text(),
    family,
    frame,
    predictors,
    coefficients: {
      names: coefficients.field("names").texts(width),
      values: loadNumbers(coefficients.field("values"), width),
    },
    workingCoefficients: Float64Array.from(loadNumbers(working.field("coefficients"), size)),
    covariance: loadCovariance(working.field("covariance"), size),
    nobs: figure("nobs"),
    dfTests: statistics.optional("dfTests")?.number(),
    rowCount: statistics.optional("rowCount")?.number(),
    missing: figure("missing"),
    rank: figure("rank"),
    dfResidual: figure("dfResidual"),
    dispersion: figure("dispersion"),
    deviance:
      !random && (conventions.sumsOfSquares || isGlmFamily(family))
        ? figure("deviance")
        : statistics.optional("deviance")?.number(),
    random: random && loadRandomEffects(random, { predictors, frame }, size),
    method: printable(solver.field("method").text()),
    iterations: solver.field("iterations").number(),
    converged: solver.field("converged").flag(),
    history: loadNumbers(solver.field("history")),
    warnings: saved.field("warnings").list((warning) => ({
      code: warning.field("code").text() as Warning["code"],
      message: printable(warning.field("message").text()),
    })),
  };
}
