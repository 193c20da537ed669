# Writes fixest.json: a simulated panel, and the answers of fixest and AER on it. Run from this folder: Rscript fixest.R
suppressMessages({library(fixest); library(AER)})
setFixest_notes(FALSE)
set.seed(1)
n <- 400
d <- data.frame(worker = sample(90, n, TRUE, prob = (1:90)^-0.8), year = sample(2001:2007, n, TRUE), kind = sample(c("a", "b", "c"), n, TRUE))
d <- within(d, {
  firm <- ifelse(runif(n) < 0.3, sample(20, n, TRUE), worker %% 20 + 1); region <- (firm + 1) %/% 2
  effect <- rnorm(90, sd = 0.6)[worker] + rnorm(20, sd = 0.3)[firm]; shock <- rnorm(n)
  z1 <- rnorm(n); z2 <- rnorm(n); z3 <- rnorm(n); x <- rnorm(n) + effect; w <- runif(n, 0.5, 3); o <- runif(n)
  p <- z1 + 0.5 * z2 + shock + rnorm(n); q <- z3 - 0.5 * z2 + shock + rnorm(n)
  y <- x - p + effect + shock * (1 + abs(x)); count <- rpois(n, exp(0.3 * x + effect + o - 0.8))
  won <- rbinom(n, 1, plogis(x + effect - 0.5)); cost <- rgamma(n, 3) * exp(0.2 * x + effect / 2); wins <- rbinom(n, 5, plogis(x / 2))
  gappy <- replace(z1, sample(n, 30), NA); plant <- replace(firm, sample(n, 20), NA); some <- replace(w, sample(n, 25), 0)
  rm(effect, shock)
})
d[] <- lapply(d, function(column) if (is.double(column)) round(column, 3) else column)

cases <- list()
# A check with a name is one in which the package is wrong: the name is what is checked, and the value R's right answer.
record <- function(call, checks, exact = call) {
  m <- suppressWarnings(eval(parse(text = exact)))
  values <- lapply(checks, function(check) I(as.numeric(unlist(eval(parse(text = check))))))
  checked <- if (is.null(names(checks))) checks else ifelse(names(checks) == "", checks, names(checks))
  cases[[length(cases) + 1]] <<- list(call = call, checks = setNames(values, checked))
}
# fixest stops early by default.
tight <- function(call, more = "") sub("\\)$", paste0(", fixef.tol = 1e-10", more, ")"), call)
common <- c("coef(m)", "vcov(m)", "coeftable(m)[, 4]", "nobs(m)", "confint(m)[, 1]", "head(fitted(m))" = "head(if (is.null(m$iv_residuals)) fitted(m) else d$y[obs(m)] - residuals(m))", "head(residuals(m))")
ols <- function(call, ...) record(call, c(common, "r2(m, c('r2', 'ar2'))", ...), tight(call))
irls <- function(call, ...) record(call, c(common, "deviance(m)", ...), tight(call, ", glm.tol = 3e-13, glm.iter = 200"))
within <- "r2(m, c('wr2', 'war2'))"
likelihood <- c("logLik(m)", "AIC(m)", "BIC(m)", "r2(m, c('cor2', 'pr2', 'apr2'))", "round(r2(m, c('wpr2', 'wapr2')), 5)")
predicted <- c("predict(m, d[1:8, ])", "predict(m, d[1:8, ], type = 'link')")

ols("feols(y ~ x + kind | worker + firm + year, d)", within, likelihood, predicted, "sigma(m)", "fitstat(m, 'rmse')$rmse", "m$fixef_sizes",
    "se(m, vcov = 'hetero')", "se(m, cluster = ~ region)", "se(m, vcov = 'twoway')", "se(summary(m, cluster = 'firm'))")
ols("feols(y ~ x | worker + firm, d)", "fixef(m)$firm", "fixef(m)$worker")
ols("feols(y ~ x * kind | worker + firm, d, weights = ~ w, offset = ~ o, vcov = 'hetero')", within, predicted)
ols("feols(y ~ x + offset(o) | firm + year, d, weights = ~ some, cluster = ~ firm + year)", within, predicted)
ols("feols(y ~ x | worker + firm + year, d, cluster = ~ region)")
ols("feols(y ~ x | firm + region + year, d, cluster = ~ worker)")
ols("feols(y ~ x | firm + region + year, d, cluster = ~ region)")
ols("feols(y ~ x | firm + region^year, d, cluster = ~ region)")
ols("feols(y ~ x | firm^year + firm, d, cluster = ~ firm)")
ols("feols(y ~ x | firm + year, d, cluster = ~ firm^year)")
ols("feols(y ~ x | firm + year, d, cluster = ~ worker + firm + year)")
ols("feols(y ~ x + gappy | plant^kind + year, d, cluster = ~ plant, subset = ~ w > 0.7)", within)
ols("feols(y ~ x | worker + year, d, cluster = ~ plant)")
ols("feols(y ~ x | worker + year, d, fixef.rm = 'none', cluster = ~ firm)")
ols("feols(y ~ x + region + p | firm + year, d)", within)
ols("feols(y ~ x + kind, d, cluster = ~ firm)", "logLik(m)")
ols("feols(y ~ x + i(year, ref = 2004) | firm, d, cluster = ~ firm)", predicted)
ols("feols(y ~ i(year, x, ref = 2004) + i(kind, p) | firm + year, d, cluster = ~ firm)", predicted)
for (ssc in c("K.adj = FALSE", "K.fixef = 'full'", "K.fixef = 'none'", "G.adj = FALSE", "G.df = 'conventional'", "t.df = 'conventional'"))
  ols(sprintf("feols(y ~ x | firm + year + kind, d, cluster = ~ firm + year, ssc = ssc(%s))", ssc))
ols("feols(y ~ i(year, won == 1, keep = 2002:2005) + x | firm, d)")
ols("feols(y ~ i(kind) + x, d)")
record("feols(y ~ x | firm + region, d, ssc = ssc(K.exact = TRUE))", common)
ols("feols(y ~ x | firm + region, d)", "fixef(m)$region")

tests <- c("fitstat(m, 'ivf')[[1]]$stat", "fitstat(m, 'ivwald')[[1]]$stat", "fitstat(m, 'wh')$wh$stat", "fitstat(m, 'sargan')$sargan$stat")
ols("feols(y ~ x | worker + year | p ~ z1 + z2, d)", tests, within, predicted, "summary(m, stage = 1)$coeftable")
ols("feols(y ~ x + kind | firm | p + q ~ z1 + z2 + z3, d, cluster = ~ firm)", tests[-1], "fixef(m)$firm",
    setNames("fitstat(feols(y ~ x + kind | firm | p + q ~ z1 + z2 + z3, d), 'ivf')[[1]]$stat", tests[1]))
record("feols(y ~ x | firm + year | p ~ gappy + z2, d, weights = ~ w, vcov = 'hetero', fixef.tol = 1e-10)", c(common, tests[-4],
  setNames("summary(ivreg(y ~ p + x + factor(firm) + factor(year) | . - p + gappy + z2, data = d, weights = w), diagnostics = TRUE)$diagnostics[3, 3]", tests[4])))
ols("feols(y ~ x | p ~ z1 + z2, d, cluster = ~ firm)", tests)
ols("feols(y ~ 1 | firm | p ~ z1, d)")

irls("fepois(count ~ x + kind | worker + firm + year, d, offset = ~ o)", likelihood, predicted, "residuals(m, type = 'pearson')[1:5]")
irls("fepois(count ~ x + gappy | worker + year, d, weights = ~ w, cluster = ~ worker + year)")
# fixest keeps the rows that two factors together separate, at fitted means of next to nothing.
loose <- fepois(count ~ x + gappy | worker + plant, d)
separated <- obs(loose)[fitted(loose) < 1e-4]
record("fepois(count ~ x + gappy | worker + plant, d)", c("coef(m)", "vcov(m)", "nobs(m)"),
       "fepois(count ~ x + gappy | worker + plant, d[-separated, ], fixef.tol = 1e-10, glm.tol = 1e-12)")
irls("fepois(cost ~ x | firm^year, d, vcov = 'hetero')")
irls("fepois(count ~ x + kind, d, cluster = ~ firm)", "logLik(m)")
irls("feglm(won ~ x | worker + year, d, binomial, cluster = ~ worker)", likelihood, predicted)
irls("feglm(won ~ x | firm + year, d, binomial('probit'))", "fixef(m)$year")
irls("feglm(won ~ x | firm, d, 'logit', vcov = 'hetero')")
irls("feglm(count ~ x | firm + year, d, quasipoisson)")
irls("feglm(cost ~ x + p | firm + year, d, Gamma('log'), weights = ~ w)")
irls("feglm(cost ~ x | firm, d, Gamma, cluster = ~ firm)")
irls("feglm(cost ~ x | firm, d, inverse.gaussian('log'), vcov = 'hetero')")
irls("feglm(cost ~ x | firm + year, d, gaussian('log'))")
irls("feglm(y ~ x | firm + year, d)")

instrumental <- function(call, ...)
  record(call, c("coef(m)", "vcov(m)", "sigma(m)" = "m$sigma", "nobs(m)", "head(residuals(m))", "predict(m, d[1:3, ])", "summary(m)$r.squared",
    "summary(m)$adj.r.squared", "summary(m, diagnostics = TRUE)$diagnostics", "coeftest(m, vcov = sandwich)[, 2]", "vcovHC(m, type = 'HC1')", ...))
instrumental("ivreg(y ~ p + x + kind | z1 + z2 + x + kind, data = d)", "vcovCL(m, cluster = d$firm)", "vcovCL(m, cluster = d[c('firm', 'year')], type = 'HC1')",
             "coef(summary(m, vcov = sandwich))", "confint(m)" = "coefci(m, df = m$df.residual)", "linearHypothesis(m, 'p = -1')[2, 3]")
instrumental("ivreg(y ~ p + q + x | . - p - q + z1 + z2 + z3, data = d, weights = w)")
instrumental("ivreg(y ~ p + p:x + x | gappy * x, data = d, subset = year > 2001)")
record("ivreg(y ~ 0 + p | 0 + z1 + z2, data = d)", c("coef(m)", "vcov(m)", "summary(m)$r.squared"))
# AER leaves an offset out of its residuals.
record("ivreg(y ~ p | kind + z1, data = d, offset = o)", c("coef(m)", "vcov(m)", "head(residuals(m))"), "ivreg(I(y - o) ~ p | kind + z1, data = d)")
writeLines(jsonlite::toJSON(list(data = as.list(d), cases = cases), digits = I(10), auto_unbox = TRUE, na = "null"), "fixest.json")
