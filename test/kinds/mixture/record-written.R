# Records the maxima of likelihoods that are written out, for written.test.ts: Rscript test/kinds/mixture/record-written.R
cases <- list()
case <- function(label, simulation, call, logLik, start) {
  eval(parse(text = simulation))
  best <- optim(start, function(p) -sum(logLik(p, d)), method = "BFGS", hessian = TRUE, control = list(reltol = 1e-15, maxit = 999))
  cases[[label]] <<- list(simulation = simulation, call = call, logLik = -best$value, estimates = best$par,
    errors = sqrt(diag(solve(best$hessian))))
}
mixed <- function(odds, first, second) plogis(-odds) * first + plogis(odds) * second

case("late entry",
  "set.seed(2); k <- 1 + (runif(600) < 0.4); x <- rnorm(600); entry <- pmax(0, runif(600, -1, 3)); end <- entry + runif(600, 0, 10)
life <- exp(c(0, 1.5)[k] + 0.3 * x) * (-log(runif(600)))^(1 / c(1.5, 3)[k])
d <- data.frame(x = x, entry = entry, time = pmin(life, end), status = as.integer(life < end))[life > entry, ]",
  "glm(Surv(entry, time, status) ~ x, mixture(weibull))",
  function(p, d) {
    all <- function(f, t, ...) mixed(p[7], f(t, p[3], exp(p[1] + p[2] * d$x), ...), f(t, p[6], exp(p[4] + p[5] * d$x), ...))
    log(ifelse(d$status == 1, all(dweibull, d$time), all(pweibull, d$time, FALSE)) / all(pweibull, d$entry, FALSE))
  },
  c(0, 0.3, 1.5, 1.5, 0.3, 3, -0.4))

spreads <- "set.seed(3); id <- rep(1:100, 3); k <- (1 + (runif(100) < 0.4))[id]; d <- data.frame(id = id, x = rnorm(300), z = rnorm(300))
d$y <- c(0, 3)[k] + c(1, -0.5)[k] * d$x + exp(c(0.5, -0.4)[k] * d$z) * rnorm(300)"
normal <- function(p, d) dnorm(d$y, p[1] + p[2] * d$x, exp(p[3] + p[4] * d$z))
case("a formula for sigma", spreads, "glm(list(y ~ x, sigma ~ z), mixture(gaussian))",
  function(p, d) log(mixed(p[9], normal(p[1:4], d), normal(p[5:8], d))), c(0, 1, 0, 0.5, 3, -0.5, 0, -0.4, 0))
case("a shared formula for sigma, in groups", spreads, 'glm(list(y ~ x, sigma ~ z), mixture(gaussian, shared = "sigma", group = ~ id))',
  function(p, d) log(mixed(p[7], tapply(normal(p[1:4], d), d$id, prod), tapply(normal(p[c(5, 6, 3, 4)], d), d$id, prod))),
  c(0, 1, 0, 0, 3, -0.5, 0))

jsonlite::write_json(cases, "test/kinds/mixture/written.json", digits = 10, auto_unbox = TRUE)
