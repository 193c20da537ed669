import { readFileSync } from "node:fs";
import { defineFamily, fit, parseCsv, type DataFrame, type Model } from "../../src";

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
  separated: ["mtcars", "glm(am ~ factor(gear) + wt, binomial)"],
  firth: ["mtcars", "glm(am ~ factor(gear) + wt, binomial, firth = TRUE)"],
  tweedie: ["quine", "glm(Days ~ Eth + Age, tweedie(1.5, 0.25))"],
  "own-family": ["trees", "glm(Volume ~ log(Girth), weibull)"],
  "glm.nb": ["quine", "glm.nb(Days ~ Eth + Age)"],
  "infinite-theta": ["mtcars", "glm.nb(gear ~ wt)"],
  zeroinfl: ["biochemists", 'zeroinfl(art ~ fem + kid5 | ment, dist = "negbin")'],
  "zeroinfl-separated": ["quine", "zeroinfl(Days ~ Eth | I(Days > 30))"],
  hurdle: ["biochemists", 'hurdle(art ~ fem + offset(log(phd)) | ment, dist = "negbin", link = "probit")'],
  mle: ["aircraft", "mle(damage ~ dpois(exp(a + b * load)), start = c(a = 0, b = 0))"],
  mixture: ["faithful", "glm(waiting ~ 1, mixture(gaussian, k = 2, concomitant = ~ I(eruptions %% 1)))"],
  "mixture-of-two-families": ["faithful", "glm(waiting ~ 1, mixture(gaussian, weibull))"],
};

export function fitted(kind: string): { model: Model; data: DataFrame } {
  const [name, script] = kinds[kind];
  const data = read(name);
  return { data, model: fit(script, data, { families: [weibull], onWarning: () => undefined }) };
}
