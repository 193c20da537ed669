# Records R's answers for results.test.ts: Rscript test/kinds/mixed/record.R
# A case is a call and some expressions. Where R needs another package or other words, the name is ours and the value is R's.
suppressMessages({ library(lmerTest); library(glmmTMB); library(ordinal); library(emmeans); library(marginaleffects); library(car) })
emm_options(lmer.df = "satterthwaite", msg.interaction = FALSE)
options(marginaleffects_safe = FALSE)

simulation <- 'set.seed(11); n <- 320
d <- data.frame(x = rnorm(n), z = runif(n), a = factor(sample(c("p", "q", "r"), n, TRUE, c(3, 2, 1))), w = sample(4, n, TRUE),
                g = sample(24, n, TRUE, 6:29), h = sample(c("k", "l", "m", "n", "o", "s", "t"), n, TRUE))
d$b <- factor(ifelse(d$g %% 3 == 0, "u", "v")); d$top <- d$g %% 8
d$eta <- 0.5 * d$x + 0.3 * as.integer(d$a) - 0.4 * (d$b == "u") + 0.7 * rnorm(24)[d$g] + 0.5 * rnorm(24)[d$g] * d$x
d$y <- d$eta + 0.5 * rnorm(24)[d$g] * d$z + 0.6 * rnorm(7)[as.integer(factor(d$h))] + rnorm(8)[d$top + 1] + rnorm(n) / sqrt(d$w)
d$s <- as.integer(d$eta + qlogis(runif(n)) > 0); d$k <- floor(runif(n) - exp(d$eta) * log(runif(n) * runif(n)))
d$k0 <- d$k * (runif(n) > plogis(-1 + 1.2 * rnorm(24)[d$g])); d$t <- exp(d$eta + 0.5 * rnorm(n))
d$o <- cut(d$eta + qlogis(runif(n)), c(-Inf, -0.5, 0.5, 1.5, Inf), labels = c("o1", "o2", "o3", "o4"))
new <- d[1:4, ]; unseen <- new; unseen$g[2] <- 99'

cases <- list()
sides <- function(texts) setNames(texts, if (is.null(names(texts))) texts else ifelse(names(texts) == "", texts, names(texts)))
case <- function(id, call, ..., tolerance = 2e-4) {
  call <- sides(call)
  eval(parse(text = c(simulation, paste("m <-", call))), globalenv())
  answers <- lapply(sides(c(...)), function(value) I(as.numeric(unlist(eval(parse(text = value), globalenv())))))
  cases[[id]] <<- list(call = names(call), tolerance = tolerance, answers = answers)
}
precise <- function(call) setNames(sub("\\)$", ', control = lmerControl("bobyqa", optCtrl = list(rhoend = 1e-11)))', call), call)
columns <- function(table, ...) sprintf("as.data.frame(%s)[, '%s']", table, c(...))
tests <- function(table) columns(table, "Sum Sq", "NumDF", "DenDF", "F value", "Pr(>F)")
means <- function(table, estimate = "emmean") columns(table, estimate, "SE", "df")
effects <- function(table) columns(table, "estimate", "std.error")

groups <- c("fixef(m)", "as.matrix(vcov(m))", "logLik(m)", "AIC(m)", "BIC(m)", "ngrps(m)", "df.residual(m)",
  columns("VarCorr(m)", "vcov", "sdcor"), columns("ranef(m)", "condval", "condsd"), "as.matrix(coef(m)[[1]])", "head(fitted(m))",
  sprintf("head(residuals(m, type = '%s'))", c("response", "pearson", "deviance")), "head(residuals(m))",
  "predict(m, new)", "predict(m, new, re.form = NA)", "head(predict(m, re.form = ~ 0))",
  "predict(m, unseen, allow.new.levels = TRUE, type = 'response')")
linear <- c(groups, "sigma(m)", "coef(summary(m))", "head(residuals(m, scaled = TRUE))",
  tests("anova(m)"), tests("anova(m, type = 1)"), tests("anova(m, type = 2)"), tests("drop1(m)"), "Anova(m)$Chisq")

case("slopes", precise("lmer(y ~ x * a + b + (x | g), d)"), linear, "attr(ranef(m)$g, 'postVar')", "REMLcrit(m)",
  "predict(m, new, re.form = ~ (1 | g))", "confint(m, parm = 'beta_', method = 'Wald')",
  columns("anova(m, update(m, . ~ . - x:a), lm(y ~ x, d))", "npar", "AIC", "logLik"),
  "anova(m, update(m, . ~ . - x:a))[2, 'Pr(>Chisq)']",
  "anova(m, update(m, . ~ . - (x | g) + (1 | g)), refit = FALSE)$Chisq[2]",
  "drop1(m, test = 'Chisq')$LRT[-1]" = "drop1(as(refitML(m), 'lmerMod'), test = 'Chisq')$LRT[-1]",
  means("emmeans(m, ~ a | b)"), means("pairs(emmeans(m, ~ b))", "estimate"),
  effects("avg_slopes(m)"), effects("avg_predictions(m, by = 'a', re.form = NA)"))
case("two factors", precise("lmer(y ~ a * b * z + (1 | g), d, weights = w, offset = x / 2, REML = FALSE)"),
  grep("predict", linear, value = TRUE, invert = TRUE), "deviance(m)")
case("crossed", precise("lmer(y ~ poly(x, 2) + a + (1 | h) + (x || g), d)"), linear, "predict(m, new, re.form = ~ (1 | h))")
case("nested", precise("lmer(y ~ x + b + (1 | top / g), d)"), linear, "predict(m, new, re.form = ~ (1 | top))")
case("three columns", precise("lmer(y ~ 0 + a + b + (x + z | g) + (1 | h), d, weights = w)"), linear, tolerance = 1e-3)
# Where a factor has no term of its own, lmerTest takes its first level for them all, so the contrast is written out.
apart <- grep("anova.m(, type = 2)?\\)", linear, value = TRUE, invert = TRUE)
contrastTest <- function(...) setNames(sprintf("contest(m, c(%s))[, '%s']", toString(c(...)), c("F value", "DenDF")),
  sprintf("anova(m)[1, '%s']", c("F value", "DenDF")))
case("a factor within another", precise("lmer(y ~ b / a + x + (1 | g), d)"), apart, contrastTest(0, 1, 0, c(-1, 1, -1, 1) / 3))
case("a slope for each level", precise("lmer(y ~ x * z + a:x + (1 | g), d)"), apart, contrastTest(0, 1, 0, 0, 1 / 3, 1 / 3))
case("an empty cell", precise("lmer(y ~ a * b + x + (1 | g), d, subset = a != 'r' | b != 'u')"), "fixef(m)",
  setNames(tests("anova(m, type = 2)"), tests("anova(m)")), tests("anova(m, type = 1)"), tests("drop1(m)"), "as.matrix(coef(m)[[1]])")

# lme4 stops its inner iterations early, which moves its estimates by about 0.001.
exact <- function(call) setNames(sub("\\)$", ', control = glmerControl("bobyqa", tolPwrss = 1e-13))', call), call)
general <- c(groups, "coef(summary(m))[, 1:3]", "deviance(m)", "sigma(m)", "drop1(m, test = 'Chisq')$LRT[-1]", "Anova(m)$Chisq",
  "anova(m, update(m, . ~ . - a))$Chisq[2]")
case("binary", exact("glmer(s ~ x + a + (1 | g), d, binomial)"), general, columns("emmeans(m, ~ a, type = 'response')", "prob", "SE"),
  effects("avg_comparisons(m, variables = 'a', re.form = NA)"), effects("avg_slopes(m, variables = 'x')"), tolerance = 1e-3)
case("counts", exact("glmer(k ~ x + a + offset(z / 2) + (x | g), d, poisson)"), general, tolerance = 1e-3)

tmb <- function(ours, ...) setNames(paste0("glmmTMB(", ..., ")"), ours)
likelihood <- c("logLik(m)", "AIC(m)", "ranef(m)$g[, 1]" = "ranef(m)$cond$g[, 1]", "attr(VarCorr(m)$g, 'stddev')" = "attr(VarCorr(m)$cond$g, 'stddev')")
mean <- c("fixef(m)[1:2]" = "fixef(m)$cond", "sqrt(diag(vcov(m)))[1:2]" = "sqrt(diag(vcov(m)$cond))", "head(fitted(m))",
  "predict(m, new, type = 'response')", "predict(m, new, type = 'response', re.form = NA)", "drop1(m, test = 'Chisq')$AIC")
case("negative binomial", tmb("glmer.nb(k ~ x + (1 | g), d)", "k ~ x + (1 | g), d, nbinom2"), likelihood, mean,
  "getME(m, 'glmer.nb.theta')" = "sigma(m)", "head(residuals(m, type = 'pearson'))", tolerance = 1e-3)
case("gamma", tmb("glm(t ~ x + (1 | g), Gamma(log), d)", "t ~ x + (1 | g), d, Gamma(log)"), likelihood, mean, "sigma(m)", tolerance = 1e-3)
case("gaussian", tmb("glm(y ~ x + (1 | g), gaussian, d)", "y ~ x + (1 | g), d"), likelihood, mean, "sigma(m)", tolerance = 1e-3)
case("a formula for sigma", tmb("glm(list(y ~ x + (1 | g), sigma ~ w), gaussian, d)", "y ~ x + (1 | g), d, dispformula = ~ w"),
  likelihood, head(mean, -1), "fixef(m)[3:4]" = "fixef(m)$disp", tolerance = 1e-3)
# glmmTMB keeps the zero part's random effects under re.form = NA.
zeros <- c(likelihood, head(mean, -2), "predict(m, new, type = 'response', re.form = NA)" =
  "exp(fixef(m)$cond[1] + fixef(m)$cond[2] * new$x) * plogis(-fixef(m)$zi)", "fixef(m)[3]" = "fixef(m)$zi")
case("zero-inflated", tmb("zeroinfl(k0 ~ x + (1 | g) | 1 + (1 | g), d)", "k0 ~ x + (1 | g), d, poisson, ~ 1 + (1 | g)"), zeros,
  "ranef(m)$g[, 2]" = "ranef(m)$zi$g[, 1]", "predict(m, new, type = 'zero')" = "predict(m, new, type = 'zprob')", tolerance = 1e-3)
case("hurdle", tmb("hurdle(k0 ~ x + (1 | g) | 1, d)", "k0 ~ x + (1 | g), d, truncated_poisson, ~ 1"), likelihood, head(mean, -1),
  "fixef(m)[3]" = "-fixef(m)$zi", tolerance = 1e-3)
case("a family of one's own", tmb('glmer(t ~ x + (1 | g), d, defineFamily("own", c(mu = "identity", s = "log"), ~ dlnorm(y, mu, s, log = TRUE), support = "positive"))',
  "log(t) ~ x + (1 | g), d"), likelihood[3:4], mean[1:2], "sigma(m)", "logLik(m)" = "logLik(m) - sum(log(d$t))", tolerance = 1e-3)
case("lifetimes", tmb('survreg(Surv(t) ~ x + (1 | g), d, dist = "lognormal")', "log(t) ~ x + (1 | g), d"), likelihood[3:4], mean[1:2],
  "m$scale" = "sigma(m)", "predict(m, new)" = "exp(predict(m, new))", "logLik(m)" = "logLik(m) - sum(log(d$t))", tolerance = 1e-3)
case("ordinal", c("polr(o ~ x + a + (1 | g), d)" = "clmm(o ~ x + a + (1 | g), data = d)"), "logLik(m)", "AIC(m)", "fixef(m)[1:3]" = "m$beta",
  "m$zeta" = "m$alpha", "sqrt(diag(vcov(m)))[1:3]" = "sqrt(diag(vcov(m)))[4:6]", "ranef(m)$g[, 1]", "attr(VarCorr(m)$g, 'stddev')",
  "attr(ranef(m)$g, 'postVar')" = "condVar(m)$g", "drop1(m, test = 'Chisq')$LRT[-1]", columns("emmeans(m, ~ a)", "emmean", "SE"),
  "predict(m, new, type = 'probs')[, 1]" = "plogis(m$alpha[1] - model.matrix(~ x + a, new)[, -1] %*% m$beta - ranef(m)$g[new$g, 1])",
  tolerance = 2e-3)
case("ordinal, by quadrature", c("polr(o ~ x + (1 | g), d, nAGQ = 11)" = "clmm(o ~ x + (1 | g), data = d, nAGQ = 11)"), "logLik(m)",
  "m$zeta" = "m$alpha", "attr(VarCorr(m)$g, 'stddev')", tolerance = 5e-5)

json <- function(x) jsonlite::toJSON(x, digits = I(8), auto_unbox = TRUE)
lines <- sprintf("%s:%s", sapply(names(cases), json), sapply(cases, json))
writeLines(sprintf('{"simulation":%s,"cases":{\n%s\n}}', json(simulation), paste(lines, collapse = ",\n")), "test/kinds/mixed/answers.json")
