import { frameFromJson } from "../../design/save";
import { SavedPart } from "../../design/saved-part";
import { printable, TildefitError, type Warning } from "../../errors";
import { isGlmFamily } from "../../families/family";
import type { MixtureFamily } from "../../families/mixture";
import {
  countDistributions,
  twoPartFamily,
  zeroDistributions,
  zeroLinks,
  type TwoPart,
} from "../../kinds/two-part/family";
import type { Theta } from "../../families/negative-binomial";

import type { Fit } from "../../fitted/fit";
import { startsOf } from "../../likelihood/problem";
import type { ResidualSummary } from "../../kinds/glm/summary";
import { MixtureModel } from "../../kinds/mixture";
import { MleModel } from "../../kinds/mle";
import { Model } from "../model";
import { NegativeBinomialModel } from "../../kinds/negative-binomial";
import type { Fitted } from "../request";
import { TwoPartModel } from "../../kinds/two-part/model";
import { checksumOf } from "./checksum";
import { loadFamily } from "./family";
import { loadNumbers, loadPart } from "./parts";
import { FORMAT_VERSION, SAVED_FIELDS } from "./save";

const loadTheta = (theta: SavedPart): Theta => ({
  estimate: theta.field("estimate").number(),
  stdError: theta.field("stdError").number(),
});

function loadTwoPart(fitted: Fitted, details: SavedPart): Model {
  const twoPart: TwoPart = {
    kind: fitted.fit.kind as TwoPart["kind"],
    dist: details.field("dist").choice(countDistributions),
    zeroDist: details.field("zeroDist").choice(zeroDistributions),
    link: details.field("link").choice(zeroLinks),
  };
  if (twoPartFamily(twoPart).parameters.length !== fitted.fit.predictors.length)
    throw details.damaged("those of the saved family");
  const [theta, zeroTheta] = ["theta", "zeroTheta"].map(
    (key) => details.optional(key) && loadTheta(details.field(key)),
  );
  const largestCount = details.optional("largestCount")?.number();
  return new TwoPartModel({ ...fitted, fit: { ...fitted.fit, twoPart, theta, zeroTheta, largestCount } });
}

function loadMixture(fitted: Fitted, details: SavedPart): Model {
  const family = fitted.fit.family as MixtureFamily;
  const maxima = details.field("maxima").list((maximum) => ({
    logLik: maximum.field("logLik").number(),
    prior: loadNumbers(maximum.field("prior"), family.components.length),
    means: loadNumbers(maximum.field("means"), family.components.length),
    spurious: maximum.field("spurious").flag(),
  }));
  if (maxima.length === 0) throw details.field("maxima").damaged("a list of at least one");
  const selection = details.field("selection").list((candidate) => {
    const [k, df, logLik, aic, bic] = ["k", "df", "logLik", "aic", "bic"].map((key) => candidate.field(key).number());
    return { k, df, logLik, aic, bic };
  });
  return new MixtureModel({ ...fitted, fit: { ...fitted.fit, family, mixture: { maxima, selection } } });
}

/** How each kind of model is made from what all kinds have, and its `details`. */
const kinds = {
  lm: (fitted) => new Model(fitted),
  glm: (fitted) => new Model(fitted),
  mle: (fitted) => new MleModel(fitted),
  "glm.nb": (fitted, details) =>
    new NegativeBinomialModel({ ...fitted, fit: { ...fitted.fit, theta: loadTheta(details.field("theta")) } }),
  zeroinfl: loadTwoPart,
  hurdle: loadTwoPart,
  mixture: loadMixture,
} satisfies Record<string, (fitted: Fitted, details: SavedPart) => Model>;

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

function loadFitted(saved: SavedPart, kind: string): Fitted {
  const family = loadFamily(saved.field("family"), kind);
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
    kind,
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
    deviance: kind === "lm" || isGlmFamily(family) ? figure("deviance") : statistics.optional("deviance")?.number(),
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
  const residuals = saved.field("details").optional("residuals");
  return { fit, goodness, residuals: residuals && loadResiduals(residuals) };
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

/**
 * Reads what `JSON.stringify(model)` wrote, as text or parsed. The model predicts exactly as it did, and has its tables
 * and covariance, but no rows. A file that was changed in any value is refused.
 */
export function loadModel(source: string | object): Model {
  const json = parsed(source);
  checkVersion(json);
  const saved = new SavedPart(json);
  const kind = saved.field("kind").choice(Object.keys(kinds) as (keyof typeof kinds)[]);
  const model = kinds[kind](loadFitted(saved, kind), saved.field("details"));
  // This comes last, since the checks above can say where the damage is.
  if (saved.field("checksum").text() !== checksumOf(SAVED_FIELDS.map((field) => saved.field(field).value))) {
    throw new TildefitError(
      "bad-model",
      "The saved model is damaged: it does not match its checksum, so it was changed after it was saved.",
    );
  }
  return model;
}
