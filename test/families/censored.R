# Writes censored.json: each likelihood written out with R's own distributions, and maximised by optim and Newton's method.
# Run from this folder: Rscript censored.R
set.seed(14)
n <- 120
d <- data.frame(x = round(rnorm(n), 2), w = sample(1:3, n, TRUE), size = sample(5:12, n, TRUE))
d$t <- round(rgamma(n, 2.5, scale = exp(0.4 * d$x) / 2.5), 3) + 0.001
d$k <- rnbinom(n, 2, mu = exp(1 + 0.4 * d$x))
d$z <- round(d$x + rt(n, 3), 3)
d$share <- round(rbeta(n, 6 * plogis(d$x), 6 * plogis(-d$x)) * 0.98 + 0.01, 3)
d$hits <- rbinom(n, d$size, d$share)
d$entry <- ifelse(runif(n) < 0.5, 0, round(d$t * runif(n, 0, 0.9), 4))
d$from <- floor(2 * d$t) / 2
d$to <- ifelse(d$t > 2, NA, d$from + 0.5)

derivative <- function(f, b, h) sapply(seq_along(b), function(j) {
  at <- function(k) f(replace(b, j, b[j] + k * h))
  (8 * (at(1) - at(-1)) - at(2) + at(-2)) / (12 * h)
})
# `rows` takes the linear predictor and the constants, which are positive.
best <- function(call, constants, rows) {
  value <- function(b) -sum(with(d, eval(rows, list(eta = b[1] + b[2] * x, a = exp(b[3]), b = exp(b[4])))))
  b <- suppressWarnings(optim(c(0, 0, rep(0.5, constants)), value, method = "BFGS")$par)
  gradient <- function(b) derivative(value, b, 1e-3)
  for (step in 1:4) b <- b - solve(hessian <- derivative(gradient, b, 1e-3), gradient(b))
  natural <- c(b[1:2], exp(b[-(1:2)]))
  list(call = call, coefficients = natural, errors = sqrt(diag(solve(hessian))) * c(1, 1, natural[-(1:2)]), logLik = -value(b))
}
pinvgauss <- function(q, mu, shape) pnorm(sqrt(shape / q) * (q / mu - 1)) + exp(2 * shape / mu) * pnorm(-sqrt(shape / q) * (q / mu + 1))
fits <- list(
  best("glm(Surv(pmax(z, 0), z > 0, type = 'left') ~ x, gaussian, d)", 1,
       quote(ifelse(z > 0, dnorm(z, eta, a, TRUE), pnorm(0, eta, a, log.p = TRUE)))),
  best("glm(Surv(pmin(t, 1.5), t < 1.5) ~ x, Gamma('log'), d, weights = w)", 1,
       quote(w * ifelse(t < 1.5, dgamma(t, a, a / exp(eta), log = TRUE), pgamma(1.5, a, a / exp(eta), lower.tail = FALSE, log.p = TRUE)))),
  best("glm(Surv(from, to, type = 'interval2') ~ x, Gamma('log'), d)", 1,
       quote(log(pgamma(ifelse(is.na(to), Inf, to), a, a / exp(eta)) - pgamma(from, a, a / exp(eta))))),
  best("glm(Surv(from, to, type = 'interval2') ~ x, weibull, d)", 1,
       quote(log(pweibull(ifelse(is.na(to), Inf, to), a, exp(eta)) - pweibull(from, a, exp(eta))))),
  best("glm(Surv(entry, t, w > 1) ~ x, weibull, d)", 1,
       quote(ifelse(w > 1, dweibull(t, a, exp(eta), TRUE), pweibull(t, a, exp(eta), FALSE, TRUE)) - pweibull(entry, a, exp(eta), FALSE, TRUE))),
  best("glm(Surv(entry, t, w > 1) ~ x, lognormal, d)", 1,
       quote(ifelse(w > 1, dlnorm(t, eta, a, TRUE), plnorm(t, eta, a, FALSE, TRUE)) - plnorm(entry, eta, a, FALSE, TRUE))),
  best("glm(Surv(from, to, type = 'interval2') ~ x, inverse.gaussian('log'), d)", 1,
       quote(log(ifelse(is.na(to), 1, pinvgauss(to, exp(eta), a)) - pinvgauss(from, exp(eta), a)))),
  best("glm(Surv(pmin(k, 5), k <= 5) ~ x, negative.binomial(), d)", 1,
       quote(ifelse(k <= 5, dnbinom(k, a, mu = exp(eta), log = TRUE), pnbinom(5, a, mu = exp(eta), lower.tail = FALSE, log.p = TRUE)))),
  best("glm(Surv(0 * k, k, k > 0) ~ x, poisson, d, subset = k > 0)", 0,
       quote(ifelse(k > 0, dpois(k, exp(eta), TRUE) - ppois(0, exp(eta), FALSE, TRUE), 0))),
  best("glm(Surv(pmax(hits, 2) / size, hits > 2, type = 'left') ~ x, binomial, d, weights = size)", 0,
       quote(ifelse(hits > 2, dbinom(hits, size, plogis(eta), TRUE), pbinom(2, size, plogis(eta), log.p = TRUE)))),
  best("glm(Surv(pmin(z, 1), z < 1) ~ x, student, d)", 2,
       quote(ifelse(z < 1, dt((z - eta) / a, b, log = TRUE) - log(a), pt((1 - eta) / a, b, lower.tail = FALSE, log.p = TRUE)))),
  best("glm(Surv(pmin(share, 0.7), share < 0.7) ~ x, Beta, d)", 1,
       quote(ifelse(share < 0.7, dbeta(share, a * plogis(eta), a * plogis(-eta), log = TRUE), pbeta(0.7, a * plogis(eta), a * plogis(-eta), lower.tail = FALSE, log.p = TRUE)))),
  best("glm(cbind(hits, size - hits) ~ x, betabinomial, d)", 1,
       quote(lchoose(size, hits) + lbeta(hits + a * plogis(eta), size - hits + a * plogis(-eta)) - lbeta(a * plogis(eta), a * plogis(-eta))))
)
writeLines(jsonlite::toJSON(list(data = as.list(d), fits = fits), digits = 11, auto_unbox = TRUE, na = "null"), "censored.json")
