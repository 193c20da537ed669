# Records flexmix's answers for groups.test.ts, as the best of its starts: Rscript test/kinds/mixture/record-groups.R
library(flexmix)

simulation <- function(groups) paste0("set.seed(5); G <- ", groups, '
id <- rep(1:G, sample(2:7, G, TRUE)); n <- length(id); age <- rnorm(G); class <- 1 + (runif(G) < plogis(age)) + (runif(G) < 0.3)
d <- data.frame(id = id, age = age[id], x = rnorm(n), z = runif(n), item = factor(sample(c("a", "b", "c", "d"), n, TRUE)))
k <- class[id]; d$y <- c(0, 1.5, 3)[k] + c(1, -0.5, 0.3)[k] * d$x + 2 * d$z + c(1, 0.7, 1.3)[k] * rnorm(n)
mu <- exp(c(-0.5, 0.7, 1.5)[k] + 0.3 * d$x + 0.2 * (d$item == "b")); d$count <- pmax(0, round(mu + sqrt(mu) * rnorm(n)))
d$yes <- as.integer(runif(n) < plogis(c(-2, 2, 2)[k] * ifelse(d$item == "a", -1, 1)))')

cases <- list()
case <- function(label, groups, ours, formula, components, model, ..., nrep = 4) {
  eval(parse(text = simulation(groups)))
  message(label)
  set.seed(1)
  m <- stepFlexmix(formula, data = d, k = components, nrep = nrep, model = model, verbose = FALSE, ...,
    control = list(tolerance = 1e-10, iter.max = 300, minprior = 0))
  cases[[label]] <<- list(script = paste0(simulation(groups), "\nm <- ", ours), logLik = m@logLik, df = m@df, bic = BIC(m),
    surest = apply(posterior(m), 1, max)[1:20])
}
case("poisson", 150, "glm(count ~ x, mixture(poisson, k = 3, group = ~ id), d)", count ~ x | id, 3, FLXMRglm(family = "poisson"))
case("shared terms", 150, "glm(count ~ x + item, mixture(poisson, k = 3, group = ~ id, shared = ~ x + item), d)",
  count ~ 1 | id, 3, FLXMRglmfix(family = "poisson", fixed = ~ x + item))
case("shared terms without groups", 150, "glm(count ~ x, mixture(poisson, shared = ~ item), d)",
  count ~ x, 2, FLXMRglmfix(family = "poisson", fixed = ~ item))
case("binary items", 300, "glm(cbind(yes, 1 - yes) ~ item, mixture(binomial, group = ~ id), d)",
  cbind(yes, 1 - yes) ~ item | id, 2, FLXMRglm(family = "binomial"))
case("concomitant", 150, "glm(count ~ x, mixture(poisson, group = ~ id, concomitant = ~ age), d)",
  count ~ x | id, 2, FLXMRglm(family = "poisson"), concomitant = FLXPmultinom(~ age))
case("many groups", 700, "glm(count ~ x, mixture(poisson, k = 3, group = ~ id), d)", count ~ x | id, 3, FLXMRglm(family = "poisson"), nrep = 1)

# flexmix's sigma is not the maximum, so the normal case is written out. It also has the standard errors.
eval(parse(text = simulation(150)))
loss <- function(p) {
  joint <- sapply(1:3, function(j) rowsum(dnorm(d$y, p[3 * j - 2] + p[3 * j - 1] * d$x + p[10] * d$z, p[3 * j], log = TRUE), d$id))
  -sum(log(exp(joint) %*% prop.table(exp(c(0, p[11:12])))))
}
best <- optim(c(0, 1, 1, 1.5, -0.5, 0.7, 3, 0.3, 1.3, 2, 0, 0), loss, method = "BFGS", hessian = TRUE, control = list(reltol = 1e-15, maxit = 999))
normal <- list(script = paste0(simulation(150), "\nm <- glm(y ~ x + z, mixture(gaussian, k = 3, group = ~ id, shared = ~ z), d)"),
  logLik = -best$value, estimates = best$par, errors = sqrt(diag(solve(best$hessian))))

jsonlite::write_json(list(cases = cases, normal = normal), "test/kinds/mixture/groups.json", digits = 10, auto_unbox = TRUE)
