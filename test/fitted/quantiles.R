# Writes quantiles.json from the data of ../families/censored.json. Run from this folder: Rscript quantiles.R
d <- as.data.frame(jsonlite::fromJSON("../families/censored.json")$data)
new <- d[1:4, ]
ends <- function(quantile) c(quantile(0.05), quantile(0.95))
exactly <- glm.control(1e-14, 100)
out <- list()
case <- function(call, quantiles, lower, upper = lower)
  out[[length(out) + 1]] <<- list(call = call, quantiles = quantiles, lower = qnorm(unname(lower)), upper = qnorm(unname(upper)))

m <- glm(t ~ x, Gamma("log"), d, weights = w, control = exactly)
shape <- new$w / summary(m)$dispersion
mu <- fitted(m)[1:4]
case("glm(t ~ x, Gamma('log'), weights = w, epsilon = 1e-14)", ends(function(p) qgamma(p, shape, shape / mu)), pgamma(new$t, shape, shape / mu))

mu <- fitted(glm(k ~ x, poisson, d))[1:4]
case("glm(k ~ x, poisson)", ends(function(p) qpois(p, mu)), ppois(new$k - 1, mu), ppois(new$k, mu))

mu <- fitted(glm(cbind(hits, size - hits) ~ x, binomial, d))[1:4]
case("glm(cbind(hits, size - hits) ~ x, binomial)", ends(function(p) qbinom(p, new$size, mu) / new$size),
     pbinom(new$hits - 1, new$size, mu), pbinom(new$hits, new$size, mu))

m <- MASS::glm.nb(k ~ x, d)
mu <- fitted(m)[1:4]
case("glm.nb(k ~ x)", ends(function(p) qnbinom(p, m$theta, mu = mu)), pnbinom(new$k - 1, m$theta, mu = mu), pnbinom(new$k, m$theta, mu = mu))

# From a matrix of probabilities, with a column for each count from 0.
counts <- function(call, probabilities, y, unit = 1) {
  cdf <- cbind(0, t(apply(probabilities, 1, cumsum)))
  case(call, ends(function(p) (rowSums(cdf < p) - 1) / unit), cdf[cbind(1:4, y + 1)], pmin(1, cdf[cbind(1:4, y + 2)]))
}
counts("zeroinfl(k ~ x | 1)", predict(pscl::zeroinfl(k ~ x | 1, d), new, type = "prob", at = 0:60), new$k)
counts("hurdle(k ~ x, dist = 'negbin')", predict(pscl::hurdle(k ~ x, d, dist = "negbin"), new, type = "prob", at = 0:60), new$k)

fits <- jsonlite::fromJSON("../families/censored.json")$fits
b <- fits$coefficients[[grep("betabinomial", fits$call)]]
mu <- plogis(b[1] + b[2] * new$x)
counts("glm(cbind(hits, size - hits) ~ x, betabinomial)", sapply(0:12, function(j) with(new, ifelse(j > size, 0,
  choose(size, j) * beta(j + b[3] * mu, pmax(size - j, 0) + b[3] * (1 - mu)) / beta(b[3] * mu, b[3] * (1 - mu))))), new$hits, new$size)

b <- fits$coefficients[[grep("Beta", fits$call)]]
mu <- plogis(b[1] + b[2] * new$x)
F <- pbeta(pmin(new$share, 0.7), b[3] * mu, b[3] * (1 - mu))
case("glm(Surv(pmin(share, 0.7), share < 0.7) ~ x, Beta)", ends(function(p) qbeta(p, b[3] * mu, b[3] * (1 - mu))), F, ifelse(new$share < 0.7, F, 1))

b <- fits$coefficients[[grep("entry.*weibull", fits$call)]]
scale <- exp(b[1] + b[2] * new$x)
F <- 1 - pweibull(new$t, b[3], scale, FALSE) / pweibull(new$entry, b[3], scale, FALSE)
case("glm(Surv(entry, t, w > 1) ~ x, weibull)", ends(function(p) qweibull(p, b[3], scale)), F, ifelse(new$w > 1, F, 1))

writeLines(jsonlite::toJSON(out, digits = 9, auto_unbox = TRUE, na = "string"), "quantiles.json")
