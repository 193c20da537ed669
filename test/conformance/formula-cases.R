# Writes the group formulas: a formula for each parameter, families and links of a script, and curves. Run as cases.R is.
ROOT <- "."; source("conformance/case-writer.R"); source("conformance/model-writer.R")
simulated <- function(n, ...) paste(c(sprintf("set.seed(%d); n <- %d", n, n),
  'd <- data.frame(x = runif(n, 0, 10), z = rnorm(n), g = rep(c("a", "b", "c"), length.out = n), w = runif(n, 0.5, 2))', ...), collapse = "\n")

group("formulas")
SPREAD <- 'd$y <- rnorm(n, 100 + 3 * d$x, exp(1 + 0.5 * d$z + (d$g == "b")))'
for (n in c(300, 30000))
  distribution(paste0("sigma-", n), NULL, c("y ~ x + g", "sigma ~ z + g"), "gaussian", "dnorm(y, mu, exp(sigma), TRUE)", c(100, 2), before = simulated(n, SPREAD))
distribution("shape-of-inverse-gaussian", "trees", c("Volume ~ log(Girth)", "shape ~ I(Height - 76)"), 'inverse.gaussian("log")', "dinvgauss(y, exp(mu), exp(shape), log = TRUE)", c(3, 5))
distribution("theta", "biochemists", c("art ~ fem + ment", "theta ~ ment"), "negative.binomial", "dnbinom(y, exp(theta), mu = exp(mu), log = TRUE)", c(0, 0))
case("sigma-weights-are-precisions", NULL, simulated(200, SPREAD, "m <- glm(list(y ~ x, sigma ~ z), gaussian, d, weights = w)"), c("coef(m)" = "r$coef", "logLik(m)" = "r$logLik"), tol = 1e-5,
  oracle = simulated(200, SPREAD, "r <- best_distribution(list(mu = y ~ x, sigma = y ~ z), ~ dnorm(y, mu, exp(sigma) / sqrt(w), TRUE), d, c(100, 2))"))
TERMS <- 'at <- function(mu, sigma) -2 * best_distribution(list(mu = mu, sigma = sigma), ~ dnorm(y, mu, exp(sigma), TRUE), d, c(100, 2))$logLik; own <- at(y ~ x, y ~ z)'
case("terms-of-each-parameter", NULL, simulated(200, SPREAD, "m <- glm(list(y ~ x, sigma ~ z), gaussian, d)"), oracle = simulated(200, SPREAD, TERMS), tol = 1e-5, c(
  'drop1(m, test = "Chisq")$LRT[-1]' = "c(at(y ~ 1, y ~ z), at(y ~ x, y ~ 1)) - own",
  'add1(m, list(~ . + w, sigma ~ . + g), test = "Chisq")$LRT[-1]' = "own - c(at(y ~ x + w, y ~ z), at(y ~ x, y ~ z + g))",
  "anova(m)$Deviance[-1]" = "-diff(c(at(y ~ 1, y ~ 1), at(y ~ x, y ~ 1), own))",
  "deviance(step(m, scope = sigma ~ . + g, trace = 0))" = "at(y ~ x, y ~ z + g)",
  "deviance(update(m, sigma ~ . - z))" = "at(y ~ x, y ~ 1)"))
case("profile-of-sigma", NULL, simulated(200, SPREAD, "m <- glm(list(y ~ x, sigma ~ z), gaussian, d)"), tol = 1e-4,
  oracle = simulated(200, SPREAD, TERMS, "held <- function(b) { f <- lm(y ~ x, d, weights = exp(-2 * b * z)); -2 * as.numeric(logLik(f)) - own - qchisq(0.95, 1) }"),
  c('unname(confint(m)["sigma_z", ])' = "{ top <- optimize(held, c(-2, 2))$minimum; c(uniroot(held, c(-2, top), tol = 1e-9)$root, uniroot(held, c(top, 2), tol = 1e-9)$root) }"))
case("predicted-parameters", "trees", tol = 1e-5, 'own <- defineFamily("own", c(meanlog = "identity", s = "log"), ~ dlnorm(y, meanlog, s, log = TRUE))\nm <- glm(Volume ~ Girth, own, d)',
  oracle = "r <- lm(log(Volume) ~ Girth, d); s <- sqrt(mean(residuals(r)^2))",
  c('predict(m, type = "meanlog")' = "fitted(r)", 'predict(m, d[1, ], type = "s")' = "s", "fitted(m)" = "exp(fitted(r) + s^2 / 2)"))
case("own-link", "mtcars", 'loglog <- defineLink("loglog", ~ -log(-log(mu)), ~ exp(-exp(-eta)))\nm <- glm(vs ~ wt, binomial(loglog), d, epsilon = 1e-14)', tol = 1e-5,
  oracle = 'r <- glm(1 - vs ~ wt, binomial("cloglog"), d, epsilon = 1e-14)', c("coef(m)" = "-coef(r)", "vcov(m)" = "vcov(r)", "AIC(m)" = "AIC(r)"))
case("column-in-the-mean", "mtcars", 'rate <- defineFamily("rate", c(mu = "log"), ~ dpois(y, mu * wt, log = TRUE), columns = "wt")\nm <- glm(carb ~ hp, rate, d)',
  oracle = "m <- glm(carb ~ hp + offset(log(wt)), poisson, d, epsilon = 1e-14)", c("coef(summary(m))", 'predict(m, data.frame(hp = 100, wt = 1:2), type = "response")'))

COUNTS <- 'd$y <- floor(2 * runif(n) * exp(0.1 * d$x + (d$g == "b")) * d$w); d$time <- 1.7e9 + 1000 * d$x'
for (n in c(300, 30000))
  case(paste0("mle-", n), NULL, simulated(n, COUNTS, "m <- mle(y ~ dpois(w * exp(eta)), d, parameters = eta ~ time + g)"),
    oracle = simulated(n, COUNTS, "r <- glm(y ~ x + g + offset(log(w)), poisson, d, epsilon = 1e-14)"), tol = 1e-5,
    c("unname(coef(summary(m))[-1, 3])" = "unname(coef(summary(r))[-1, 3])", "logLik(m)" = "logLik(r)", "head(fitted(m))" = "head(fitted(r))",
      'head(predict(m, type = "eta"))' = "head(predict(r) - log(d$w))"))
case("mle-infinite-level", NULL, simulated(90, COUNTS, 'd$y[d$g == "c"] <- 0', "m <- mle(y ~ dpois(exp(eta)), d, parameters = list(eta ~ g))"), warning = "eta_gc",
  oracle = simulated(90, COUNTS, 'r <- glm(y ~ g, poisson, d, subset = g != "c", epsilon = 1e-14)'), tol = 1e-5,
  c("unname(coef(summary(m))[1:2, 1:2])[, 2]" = "unname(coef(summary(r))[, 2])", "unname(coef(m)[3] == -Inf)" = "TRUE"))
case("mle-minus-density", "mtcars", "mle(~ -dnorm(mpg, mu, s, log = TRUE), d, start = c(mu = 20, s = 5))", error = "minus sign")
case("mle-negative-by-hand", "mtcars", "mle(~ log(s) + ((mpg - mu) / s)^2 / 2, d, start = c(mu = 20, s = 5))", error = "change its sign")

CURVE <- c("coef(summary(m))", "sigma(m)", "deviance(m)", "logLik(m)", "AIC(m)", "vcov(m)", "df.residual(m)", "head(residuals(m))", "head(fitted(m))", "predict(m, data.frame(x = 1:2))")
curve <- function(id, n, y, call, more = NULL, tol = 2e-5, ...) {
  data <- simulated(n, sprintf("d$y <- %s", y))
  exact <- sub("\\)$", ", control = nls.control(tol = 1e-7, nDcentral = TRUE, maxiter = 500))", call)
  case(id, NULL, lines_of(data, paste("m <-", call)), c(CURVE, more), oracle = lines_of(data, paste("m <-", exact)), tol = tol, ...)
}
DECAY <- "2 + 5 * exp(-0.4 * d$x) + 0.3 * d$z"
for (n in c(40, 40000)) curve(paste0("nls-", n), n, DECAY, "nls(y ~ a + b * exp(-k * x), d, start = list(a = 1, b = 1, k = 0.3))")
curve("nls-weights", 60, DECAY, "nls(y ~ a + b * exp(-k * x), d, start = c(a = 1, b = 3, k = 0.3), weights = w)", c("sandwich(m)", 'head(residuals(m, type = "pearson"))'))
curve("nls-tiny-units", 60, sprintf("1e-9 * (%s)", DECAY), "nls(y ~ a + b * exp(-k * x), d, start = c(a = 1e-9, b = 3e-9, k = 0.3))")
curve("nls-one-parameter", 30, "exp(-0.4 * d$x) + 0.05 * d$z", "nls(y ~ exp(-k * x), d, start = c(k = 1))")
curve("SSlogis", 50, "8 / (1 + exp((5 - d$x) / 0.8)) + 0.3 * d$z", "nls(y ~ SSlogis(x, top, mid, width), d)")
curve("SSfpl", 50, "9 - 6 / (1 + exp((4 - d$x) / 0.7)) + 0.2 * d$z", "nls(y ~ SSfpl(x, A, B, xmid, scal), d)")
curve("SSmicmen", 50, "200 * d$x / (0.7 + d$x) + 8 * d$z", "nls(y ~ SSmicmen(x, Vm, K), d)")
curve("SSasymp", 50, DECAY, "nls(y ~ SSasymp(x, Asym, R0, lrc), d)")
curve("SSasympOrig", 50, "7 * (1 - exp(-0.3 * d$x)) + 0.2 * d$z", "nls(y ~ SSasympOrig(x, Asym, lrc), d)")
curve("SSgompertz", 50, "7 * exp(-4 * 0.6^d$x) + 0.1 * d$z", "nls(y ~ SSgompertz(x, Asym, b2, b3), d)")
curve("SSbiexp", 200, "6 * exp(-2 * d$x) + 2 * exp(-0.15 * d$x) + 0.02 * d$z", "nls(y ~ SSbiexp(x, A1, lrc1, A2, lrc2), d)")
PAIR <- "m <- nls(mpg ~ a + b / wt, d, start = c(a = 1, b = 10)); big <- nls(mpg ~ a + b * wt^k, d, start = c(a = 1, b = 40, k = -1))"
case("nls-tests", "mtcars", PAIR, c("anova(m, big)", "anova(big, m)", "unname(confint(m))[, 1]", "unname(confint(m))[, 2]"), tol = 1e-4)
case("nls-profile", NULL, simulated(40, paste("d$y <-", DECAY), "m <- nls(y ~ a + b * exp(-k * x), d, start = list(a = 1, b = 4, k = 0.3))"), "as.vector(confint(m))", tol = 1e-3)
case("nls-at-a-bound", "mtcars", 'm <- nls(mpg ~ a + b * exp(-k * wt), d, start = c(a = 13, b = 40, k = 0.5), lower = c(12, 0, 0), algorithm = "port")', c("coef(m)", "deviance(m)"), tol = 1e-4, warning = "lower bound")
case("nls-by-group", "mtcars", "m <- nls(mpg ~ b * exp(-k * wt), d, start = c(b = 40, k = 0.3), parameters = b ~ 0 + factor(am))", tol = 1e-5,
  oracle = "r <- nls(mpg ~ b[am + 1] * exp(-k * wt), d, start = list(b = c(40, 40), k = 0.3), control = list(tol = 1e-7))", c("as.vector(coef(summary(m))[, 1:3])" = "as.vector(coef(summary(r))[, 1:3])"))
case("nls-updated", "mtcars", "m <- update(nls(mpg ~ a + b / wt, d, start = c(a = 1, b = 10)), . ~ a + b / wt^2)", "coef(m)", oracle = "m <- nls(mpg ~ a + b / wt^2, d, start = c(a = 1, b = 10))", tol = 1e-5)
case("nls-exact", NULL, "d <- data.frame(x = 1:10); d$y <- 2 * d$x^1.5; m <- nls(y ~ a * x^b, d)", c("unname(coef(m))" = "c(2, 1.5)", "sigma(m)" = "0"), oracle = "NULL", warning = "exact")
