import { existsSync, readFileSync } from "node:fs";
import { defineFamily, fit, parseCsv, type Data, type DataFrame, type Model } from "../../src";

export const read = (name: string): DataFrame => parseCsv(readFileSync(`test/data/${name}.csv`, "utf8"));

const weibull = defineFamily({
  name: "weibull",
  parameters: { scale: "log", shape: "log" },
  logDensity: "dweibull(y, shape, scale, log = TRUE)",
  mean: "scale * exp(lgamma(1 + 1 / shape))",
  support: "positive",
});

/** A data set and a script for every kind of model, and for every odd state that a fit can be in. */
export const kinds: Readonly<Record<string, readonly [string, string]>> = {
  lm: ["mtcars", "lm(mpg ~ poly(hp, 2) + factor(cyl) * I(wt - mean(wt)) + ns(disp, 3), weights = gear)"],
  declarations: [
    "aircraft",
    'bomber = factor(bomber, labels = c("A4", "A6"))\nglm(damage ~ bomber + cut(load, 3) + offset(log(experience)), poisson)',
  ],
  binomial: ["esoph", 'glm(cbind(ncases, ncontrols) ~ agegp + C(factor(tobgp), sum), binomial("cloglog"))'],
  aliased: ["mtcars", "glm(mpg ~ wt + I(2 * wt) + factor(cyl) * factor(gear), Gamma)"],
  collinear: ["mtcars", "lm(mpg ~ I(hp + 1e6) + I((hp + 1e3)^2) + I((hp + 1e3)^3))"],
  "collinear-with-a-factor": [
    "esoph",
    "lm(ncases ~ ordered(agegp) + I(as.numeric(ordered(agegp))^2 + ncontrols / 1e6) + I(as.numeric(ordered(agegp))) + alcgp)",
  ],
  shifted: ["trees", "glm(Volume ~ I(Girth + 1.7e9) + I(Height - 1e7), Gamma(log))"],
  wide: ["mtcars", "lm(mpg ~ (vs + am + I(2 * vs) + I(2 * am) + wt)^3)"],
  separated: ["mtcars", "glm(am ~ factor(gear) + wt, binomial)"],
  firth: ["mtcars", "glm(am ~ factor(gear) + wt, binomial, firth = TRUE)"],
  tweedie: ["quine", "glm(Days ~ Eth + Age, tweedie(1.5, 0.25))"],
  "own-family": ["trees", "glm(Volume ~ log(Girth), weibull)"],
  "glm.nb": ["quine", "glm.nb(Days ~ Eth + Age)"],
  "infinite-theta": ["mtcars", "glm.nb(gear ~ wt)"],
  zeroinfl: ["biochemists", 'zeroinfl(art ~ fem + kid5 | ment, dist = "negbin")'],
  "zeroinfl-separated": ["quine", "zeroinfl(Days ~ Eth | I(Days > 30))"],
  hurdle: ["biochemists", 'hurdle(art ~ fem + offset(log(phd)) | ment, dist = "negbin", link = "probit")'],
  polr: ["wine", 'polr(factor(rating) ~ temp + I(judge + 2000), method = "probit")'],
  multinom: ["housing", "multinom(Sat ~ Infl + Type, weights = Freq)"],
  mle: ["aircraft", "mle(damage ~ dpois(exp(a + b * load)), start = c(a = 0, b = 0))"],
  "formula-for-sigma": ["mtcars", "glm(list(mpg ~ wt, sigma ~ factor(am)))"],
  nls: ["mtcars", "nls(mpg ~ b * exp(-k * wt), start = c(b = 40, k = 0.3), parameters = b ~ factor(am))"],
  survreg: ["lung", "survreg(Surv(time, status) ~ age + strata(sex))"],
  coxph: ["mtcars", "coxph(Surv(qsec, am) ~ wt + hp + strata(vs), cluster = carb)"],
  censored: ["tobin", 'glm(Surv(durable, durable > 0, type = "left") ~ age, gaussian)'],
  lmer: ["sleepstudy", "lmer(Reaction ~ Days + (Days | Subject))"],
  glmer: ["cbpp", "glmer(cbind(incidence, size - incidence) ~ factor(period) + (1 | herd), family = binomial)"],
  "glmer.nb": ["salamanders", "glmer.nb(count ~ mined + (1 | site))"],
  "zeroinfl-mixed": ["salamanders", "zeroinfl(count ~ mined + (1 | site) | mined)"],
  glmnet: ["mtcars", "glmnet(mpg ~ wt + hp + qsec + factor(carb), alpha = 0.5, lambda = c(2, 1))"],
  "cv.glmnet": ["pima.tr", 'cv.glmnet(type ~ glu + bmi, family = "binomial", nlambda = 8, nfolds = 3)'],
  feols: ["mtcars", "feols(mpg ~ qsec | cyl + am | wt ~ disp + drat, cluster = ~ carb, weights = ~ gear)"],
  feglm: ["quine", "fepois(Days ~ Lrn | Age + Eth^Sex, vcov = 'hetero')"],
  ivreg: ["mtcars", "ivreg(mpg ~ wt + factor(am) | disp + drat + factor(am))"],
  mixture: ["faithful", "glm(waiting ~ 1, mixture(gaussian, k = 2, concomitant = ~ I(eruptions %% 1)))"],
  "latent-classes": [
    "betablocker",
    "glm(cbind(Deaths, Total - Deaths) ~ Treatment, mixture(binomial, group = ~ Center, shared = ~ Treatment))",
  ],
  "mixture-of-two-families": ["faithful", "glm(waiting ~ 1, mixture(gaussian, weibull))"],
};

export function fitted(kind: string): { model: Model; data: DataFrame } {
  const [name, script] = kinds[kind];
  const data = read(name);
  return { data, model: fit(script, data, { families: [weibull], onWarning: () => undefined }) };
}

export const predictionTypes = ["response", "link", "count", "zero"];

/** Each type of prediction that a model has, with its errors and intervals. */
export function predictionsOf(model: { predict(rows: Data, options: object): unknown }, rows: Data, more = {}): object {
  const entries = predictionTypes.flatMap((type) => {
    const options = { ...more, type, onWarning: () => undefined };
    const attempt = (interval?: string): unknown => {
      try {
        return model.predict(rows, { ...options, interval });
      } catch (error) {
        if (!["unsupported", "bad-argument"].includes((error as { code: string }).code)) throw error;
      }
    };
    return [undefined, "confidence", "prediction"].map((interval) => [
      `${type} ${interval ?? "alone"}`,
      attempt(interval),
    ]);
  });
  return asJson(Object.fromEntries(entries));
}

/** All that a loaded model gives. */
export function resultsOf(model: Model, rows: Data, options = {}): object {
  const vcov = model.kind.endsWith("glmnet") ? undefined : model.vcov();
  return {
    predictions: predictionsOf(model, rows, options),
    ...asJson({ tidy: model.tidy(), glance: model.glance(), vcov, summary: model.summary() }),
  };
}

function asJson(value: object): object {
  const plain = (_: string, x: unknown): unknown =>
    x instanceof Float64Array ? [...x] : typeof x === "number" && !Number.isFinite(x) ? String(x) : x;
  return JSON.parse(JSON.stringify(value, plain)) as object;
}

/** Expects the same fields as were recorded, and perhaps more. A later release may round differently in the last digits. */
export function like(recorded: unknown, tolerance = 1e-10): unknown {
  if (typeof recorded === "number") {
    const asymmetricMatch = (x: number): boolean => Math.abs(x - recorded) <= tolerance * Math.abs(recorded) + 1e-300;
    return { asymmetricMatch, toString: () => String(recorded) };
  }
  if (typeof recorded !== "object" || recorded === null) return recorded;
  if (Array.isArray(recorded)) return recorded.map((item) => like(item, tolerance));
  return Object.fromEntries(Object.entries(recorded).map(([key, value]) => [key, like(value, tolerance)]));
}

type Intervals = { seFit?: unknown[]; lower: unknown[]; upper: unknown[] };

/** The files that releases saved, each with what that release gave for it. They never change. */
export const fixtures = [1, 2].flatMap((format) => {
  const record = `test/fixtures/format-${format}.results.json`;
  const results: Record<string, { predictions: Record<string, Intervals> }> = existsSync(record)
    ? JSON.parse(readFileSync(record, "utf8"))
    : {};
  return Object.entries(results).map(([file, recorded]) => {
    const name = `format-${format}/${file}`;
    // A prediction with no standard error has no interval. The first release gave it one of no width.
    for (const { seFit, lower, upper } of Object.values(recorded.predictions))
      seFit?.forEach((error, row) => error === "NaN" && (lower[row] = upper[row] = "NaN"));
    const text = readFileSync(`test/fixtures/${name}`, "utf8");
    // Its prediction intervals were for a response of weight 1.
    const options = format === 1 ? { weights: 1 } : {};
    return { name, text, recorded, options, rows: (JSON.parse(text) as { example: { rows: Data } }).example.rows };
  });
});
