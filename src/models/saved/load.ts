import { frameFromJson } from "../../design/save";
import { SavedPart } from "../../design/saved-part";
import { printable, TildefitError, type Warning } from "../../errors";
import { isGlmFamily } from "../../families/family";
import type { Fit } from "../../fitted/fit";
import { startsOf } from "../../likelihood/problem";
import type { ResidualSummary } from "../../report/model-summary";
import type { ModelKind } from "../kind";
import type { Model } from "../model";
import type { Fitted } from "../request";
import { checksumOf } from "./checksum";
import { loadFamily } from "./family";
import { loadNumbers, loadPart } from "./parts";
import { FORMAT_VERSION, SAVED_FIELDS } from "./save";

function loadCovariance(saved: SavedPart, size: number): Float64Array {
  const rows = saved.list((row, index) => loadNumbers(row, index + 1), size);
  const covariance = new Float64Array(size * size);
  rows.forEach((row, i) => row.forEach((entry, j) => (covariance[i * size + j] = covariance[j * size + i] = entry)));
  return covariance;
}

function loadResiduals(saved: SavedPart): ResidualSummary {
  // The quartiles of five quartiles are themselves.
  return {
    values: Float64Array.from(loadNumbers(saved.field("quartiles"), 5)),
    weighted: saved.field("weighted").flag(),
    nameOf: String,
  };
}

function loadFitted(saved: SavedPart, kind: ModelKind): Fitted {
  const family = (kind.family?.load ?? loadFamily)(saved.field("family"));
  const { frame, designs } = frameFromJson(saved.field("frame"));
  if (designs.length !== family.parameters.length)
    throw saved.field("frame").field("designs").damaged("one for each parameter");
  const predictors = saved.field("predictors").list((part, k) => loadPart(part, frame, designs[k]), designs.length);
  const size = startsOf(predictors)[predictors.length];
  const width = predictors.reduce((sum, part) => sum + part.names.length, 0);
  const [coefficients, statistics, solver, working] = ["coefficients", "statistics", "solver", "working"].map((key) =>
    saved.field(key),
  );
  const figure = (key: string): number => statistics.field(key).number();
  const fit: Fit = {
    kind: kind.name,
    conventions: kind.conventions,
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
    missing: figure("missing"),
    rank: figure("rank"),
    dfResidual: figure("dfResidual"),
    dispersion: figure("dispersion"),
    deviance:
      kind.conventions.sumsOfSquares || isGlmFamily(family)
        ? figure("deviance")
        : statistics.optional("deviance")?.number(),
    method: printable(solver.field("method").text()),
    iterations: solver.field("iterations").number(),
    converged: solver.field("converged").flag(),
    history: loadNumbers(solver.field("history")),
    warnings: saved.field("warnings").list((warning) => ({
      code: warning.field("code").text() as Warning["code"],
      message: printable(warning.field("message").text()),
    })),
  };
  const goodness = {
    logLik: figure("logLik"),
    df: figure("df"),
    nullDeviance: figure("nullDeviance"),
    dfNull: figure("dfNull"),
  };
  const details = saved.field("details");
  const residuals = details.optional("residuals");
  return {
    kind,
    fit: kind.details?.load(details, fit) ?? fit,
    goodness,
    residuals: residuals && loadResiduals(residuals),
  };
}

/** Plain JSON of our own, whatever was passed: text, what `toJSON` or `JSON.parse` gave, or a model. */
function parsed(source: unknown): unknown {
  try {
    return JSON.parse(typeof source === "string" ? source.replace(/^\uFEFF/, "") : JSON.stringify(source));
  } catch (cause) {
    if (cause instanceof TildefitError) throw cause;
    throw new TildefitError("bad-model", "This is not a saved model, or it is damaged: it is not complete JSON.", {
      cause,
    });
  }
}

function checkVersion(json: unknown): void {
  const version = (json as { formatVersion?: unknown } | null)?.formatVersion;
  if (version === FORMAT_VERSION) return;
  const message =
    typeof version === "number" && version > FORMAT_VERSION
      ? `The model was saved in format version ${version}, by a newer tildefit. This one reads version ${FORMAT_VERSION}: upgrade it.`
      : `This is not a saved model, or it is damaged: its formatVersion should be ${FORMAT_VERSION}.`;
  throw new TildefitError("bad-model", message);
}

/** A saved model of one of these kinds. */
export function loadAmong(kinds: readonly ModelKind[], source: string | object): Model {
  const json = parsed(source);
  checkVersion(json);
  const saved = new SavedPart(json);
  const kindName = saved.field("kind").choice(kinds.map(({ name }) => name));
  const kind = kinds.find(({ name }) => name === kindName)!;
  const model = kind.model(loadFitted(saved, kind));
  // This comes last, since the checks above can say where the damage is.
  if (saved.field("checksum").text() !== checksumOf(SAVED_FIELDS.map((field) => saved.field(field).value))) {
    throw new TildefitError(
      "bad-model",
      "The saved model is damaged: it does not match its checksum, so it was changed after it was saved.",
    );
  }
  return model;
}
