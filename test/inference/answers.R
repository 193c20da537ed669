# Records R's answers for unsound.test.ts and predictors.test.ts. Run it from the root of the repository.
suppressMessages({ library(pscl); library(sandwich) })
cars <- read.csv("test/data/mtcars.csv")
articles <- read.csv("test/data/biochemists.csv")
ends <- function(...) as.vector(suppressWarnings(predict(..., interval = "prediction"))[, 2:3])
errors <- function(v) unname(sqrt(diag(v)))

weighted <- lm(mpg ~ wt, cars, weights = 1 / hp)
new <- data.frame(wt = c(2, 4), hp = c(90, 250))
carb <- lm(mpg ~ wt + factor(carb), cars)
within <- lm(mpg ~ wt + factor(gear), cars)

fit <- function(kind, right) kind(as.formula(paste("art ~", right)), articles, reltol = 1e-15)
loss <- function(kind, rights) sapply(rights, function(right) -2 * as.numeric(logLik(fit(kind, right))), USE.NAMES = FALSE)
twoPart <- function(kind) {
  full <- fit(kind, "fem + kid5 | ment + phd")
  own <- -2 * as.numeric(logLik(full))
  inflation <- function(at) rep(1 / (1 - cov2cor(vcov(full))[at[1], at[2]]^2), 2)
  list(
    dropped = loss(kind, c("kid5 | ment + phd", "fem | ment + phd", "fem + kid5 | phd", "fem + kid5 | ment")) - own,
    added = own - loss(kind, c("fem + kid5 + ment | ment + phd", "fem + kid5 | ment + phd + mar")),
    sequence = loss(kind, c("1 | 1", "fem | 1", "fem + kid5 | 1", "fem + kid5 | ment", "fem + kid5 | ment + phd")),
    wald = unname(coef(full)^2 / diag(vcov(full)))[-c(1, 4)],
    inflation = c(inflation(2:3), inflation(5:6)),
    zeroTerm = unname(coef(full)["zero_ment"] * (articles$ment - mean(articles$ment))[1:3]),
    clustered = errors(vcovCL(full, cluster = articles$ment))
  )
}

# The zero part of a hurdle is a logistic regression, which `top` separates.
articles$top <- as.numeric(articles$art > 0 & articles$ment > 30)
held <- function(b) deviance(glm(art > 0 ~ phd + offset(b * top), binomial, articles))
least <- deviance(glm(art > 0 ~ phd, binomial, articles, subset = top == 0))

jsonlite::write_json(list(
  ownWeights = ends(weighted, new, weights = ~ 1 / hp),
  givenWeights = ends(weighted, new, weights = c(0.5, 2)),
  fittedWeights = ends(weighted),
  singleRows = errors(vcovHC(carb, type = "HC1")),
  withinClusters = errors(vcovCL(within, cluster = ~gear)),
  twoWays = errors(vcovCL(glm(art ~ fem + kid5, poisson, articles), cluster = ~ ment + phd)),
  zeroinfl = twoPart(zeroinfl),
  hurdle = twoPart(hurdle),
  separatedEnd = uniroot(function(b) held(b) - least - qchisq(0.95, 1), c(0, 8), tol = 1e-10)$root
), "test/inference/answers.json", digits = 12, auto_unbox = TRUE)
