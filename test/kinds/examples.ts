/** A call for each registered kind, on the columns of `simulation` in ../sql/helpers.ts. Each has a term in `x`. */
export const examples = {
  lm: "lm(y ~ x + h, weights = w)",
  glm: "glm(events ~ x + h, poisson)",
  "glm.nb": "glm.nb(events ~ x + h)",
  zeroinfl: "zeroinfl(events ~ x + h | w)",
  hurdle: 'hurdle(events ~ x + h | w, dist = "negbin")',
  polr: "polr(factor(pmin(events, 3) + 1) ~ x + h, weights = w)",
  multinom: "multinom(I(pmin(events, 2) + 1) ~ x + h)",
  mixture: "glm(twin ~ x + h, mixture(gaussian, k = 2))",
  survreg: "survreg(Surv(wait, won) ~ x + h, weights = w)",
  glmnet: 'glmnet(events ~ x + h, family = "poisson", alpha = 0.5, lambda = c(0.1, 0.01))',
  "cv.glmnet": "cv.glmnet(y ~ x + h, nlambda = 20, nfolds = 4)",
  nls: "nls(y ~ a + b * x + c * x^2, start = c(a = 0, b = 0, c = 0))",
  lmer: "lmer(y ~ x + h + (1 | g), weights = w)",
  glmer: "glmer(events ~ x + h + (1 | g), family = poisson)",
  "glmer.nb": "glmer.nb(events ~ x + h + (1 | g))",
  mle: "mle(events ~ dpois(exp(a + b * x)), start = c(a = 0, b = 0))",
};
