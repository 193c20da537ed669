# Records R's answers for categories.test.ts: Rscript test/kinds/categories/record.R
# Each case is a script that both run. R's own fit is taken to full precision first, by the arguments in `exact`.
library(MASS)
library(nnet)

simulation <- function(n) paste0("set.seed(3); n <- ", n, '
d <- data.frame(x = rnorm(n), z = runif(n), g = factor(sample(c("a", "b", "c", "d", "e"), n, TRUE)), w = sample(4, n, TRUE))
d$y <- cut(d$x - d$z + 0.3 * as.integer(d$g) + qlogis(runif(n)), c(-Inf, -1, 0, 0.4, 2, Inf), labels = c("v", "w", "x", "y", "z"))
d$k <- sample(3, n, TRUE) + (d$x > runif(n)); new <- d[1:4, ]')

cases <- list()
case <- function(id, n, call, exact, values) {
  scope <- new.env()
  eval(parse(text = c(simulation(n), sprintf("m <- %s", sub("\\)$", paste0(", ", exact, ")"), call)))), scope)
  answers <- lapply(setNames(values, values), function(value) as.numeric(unlist(eval(parse(text = value), scope))))
  cases[[id]] <<- list(script = paste0(simulation(n), "\nm <- ", call), answers = answers)
}
common <- c("coef(m)", "sqrt(diag(vcov(m)))", "logLik(m)", "BIC(m)", "m$edf", 'predict(m, new, type = "probs")',
  "as.integer(predict(m, new))", "head(fitted(m))")
ordinal <- function(id, n, call, more = NULL)
  case(id, n, call, "Hess = TRUE, control = list(reltol = 1e-15, maxit = 5000)", c(common, "m$zeta", "head(m$lp)", "df.residual(m)", more))
multinomial <- function(id, n, call, more = NULL)
  case(id, n, call, "Hess = TRUE, reltol = 1e-16, maxit = 9000, trace = FALSE", c(common, "head(residuals(m))", more))

for (link in c("logistic", "probit", "loglog", "cloglog"))
  ordinal(link, 400, sprintf('polr(y ~ x + z + g, d, weights = w, method = "%s")', link))
ordinal("terms", 400, "polr(y ~ x * z + g, d)",
  c("coef(summary(m))", "confint(m)", 'drop1(m, test = "Chisq")$LRT[-1]', 'anova(update(m, . ~ . - g), m)[2, "Pr(Chi)"]'))
# predict.polr leaves the offset out of new rows.
case("offset", 400, "polr(y ~ z + offset(x), d, subset = w > 1)", "control = list(reltol = 1e-15)",
  c("coef(m)", "m$zeta", "logLik(m)", "head(fitted(m))", "head(m$lp)"))
ordinal("many rows", 30000, "polr(y ~ x + z + g, d)")
multinomial("weights", 400, "multinom(y ~ x + g, d, weights = w)",
  c("summary(m)$standard.errors", 'anova(update(m, . ~ . - g), m)[, "Resid. df"]', 'anova(update(m, . ~ . - g), m)[2, "LR stat."]'))
multinomial("numbers", 400, "multinom(k ~ z + I(x > 0) - 1, d, subset = k %in% 2:3)")
multinomial("counts", 400, "multinom(cbind(a = w, b = k, c = as.integer(y) - 1) ~ x + z, d, weights = w)")
multinomial("many rows, unordered", 30000, "multinom(y ~ x + z + g, d)")

# polr's Cauchy likelihood is cut off at 100, so this is the ordinal package's.
scope <- new.env()
eval(parse(text = simulation(400)), scope)
m <- ordinal::clm(y ~ x + z, data = scope$d, link = "cauchit", control = list(gradTol = 1e-10))
cases$cauchit <- list(script = paste0(simulation(400), '\nm <- polr(y ~ x + z, d, method = "cauchit")'),
  answers = list("coef(m)" = unname(m$beta), "m$zeta" = unname(m$alpha)))

jsonlite::write_json(cases, "test/kinds/categories/answers.json", digits = 10)
