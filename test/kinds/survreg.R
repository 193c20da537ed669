# Writes survreg.json, with the survival package's answers on the data of ../families/censored.json.
# Run from this folder: Rscript survreg.R
library(survival)
d <- as.data.frame(jsonlite::fromJSON("../families/censored.json")$data)
cases <- list()
case <- function(call, checks = NULL) {
  m <- eval(parse(text = call))
  checks <- c("coef(m)", "m$scale", "vcov(m)", "m$loglik", "AIC(m)", "m$df.residual", checks)
  values <- lapply(checks, function(check) I(as.numeric(unlist(eval(parse(text = check))))))
  cases[[length(cases) + 1]] <<- list(call = call, checks = setNames(values, checks))
}
# survival's deviance residuals for t are not 0 at a perfect fit, and its centre of a Weibull interval is not the likeliest
# location. For these, the residuals are worked out from their definitions.
residuals <- function(m, type) {
  isT <- m$dist == "t" && type == "deviance"
  isInterval <- m$dist == "weibull" && ncol(m$y) == 3 && type != "working"
  if (!isT && !isInterval) return(stats::residuals(m, type = type))
  terms <- stats::residuals(m, type = "matrix")
  status <- m$y[, ncol(m$y)]
  centre <- m$y[, 1]
  best <- ifelse(isT & status == 1, dt(0, 4, log = TRUE) - log(m$scale), 0)
  for (row in which(status == 3)) {
    found <- optimize(function(eta) log(diff(psurvreg(m$y[row, 1:2], eta, m$scale))), log(m$y[row, 1:2]), maximum = TRUE, tol = 1e-10)
    centre[row] <- exp(found$maximum)
    best[row] <- found$objective
  }
  if (type == "response") centre - predict(m) else sign(terms[, "dg"]) * sqrt(2 * (best - terms[, "g"]))
}
residual <- function(...) sprintf("head(residuals(m, type = '%s'), 8)", c(...))
predicted <- function(type, ...) c(sprintf("predict(m, d[1:3, ], type = '%s'%s)", type, paste0("", ...)),
                                   sprintf("predict(m, d[1:3, ], type = '%s', se.fit = TRUE%s)$se.fit", type, paste0("", ...)))
all <- c(residual("response", "deviance", "working", "matrix", "dfbeta", "dfbetas", "ldcase", "ldresp", "ldshape"),
         predicted("response"), predicted("lp"), predicted("quantile"), predicted("uquantile", ", p = 0.3"))
for (dist in c("weibull", "exponential", "rayleigh", "lognormal", "loglogistic"))
  case(sprintf("survreg(Surv(t, w > 1) ~ x, d, dist = '%s')", dist), all)
for (dist in c("gaussian", "logistic", "extreme", "t"))
  case(sprintf("survreg(Surv(pmax(z, -0.5), z > -0.5, type = 'left') ~ x, d, dist = '%s')", dist), all)
case("survreg(Surv(z, w > 1) ~ x, d, dist = 't', parms = 7, scale = 2)", predicted("quantile"))
case("survreg(Surv(t, k > 0) ~ x + offset(size / 10), d, weights = w, init = c(0, 0))", residual("deviance", "dfbeta"))
case("survreg(Surv(t, k > 0) ~ x + size + strata(w), d)",
     c(predicted("quantile"), residual("deviance"), "summary(m)$table", "confint(m)", "anova(m)$Deviance[-1]",
       "anova(update(m, . ~ . - size), m)[['Pr(>Chi)']][2]", "drop1(m)$AIC[1:3]"))
for (dist in c("weibull", "lognormal"))
  case(sprintf("survreg(Surv(from + 0.1, to + 0.1, type = 'interval2') ~ x, d, dist = '%s')", dist), residual("working", "response", "deviance"))
robust <- c("m$naive.var", "summary(m)$table", "confint(m)", predicted("quantile"), residual("dfbeta", "ldcase"))
case("survreg(Surv(t, k > 0) ~ x, d, robust = TRUE, weights = w)", robust)
case("survreg(Surv(t, k > 0) ~ x + strata(w), d, cluster = size)", robust[1:3])
case("survreg(Surv(t, k > 0) ~ x + cluster(size), d, dist = 'exponential', subset = size > 5)", robust)
writeLines(jsonlite::toJSON(cases, digits = I(9), auto_unbox = TRUE), "survreg.json")
