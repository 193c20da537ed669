# Writes designs.json: small, unbalanced designs with variances near zero, and the best log-likelihood of lme4 and glmmTMB.
# Run from this folder: Rscript designs.R [COUNT [SEED [FILE]]]
suppressMessages({ library(lme4); library(glmmTMB) })
given <- replace(c("36", "1", "designs.json"), seq_along(commandArgs(TRUE)), commandArgs(TRUE))
set.seed(as.integer(given[2]))
bars <- c("(1 | g)", "(x | g)", "(x || g)", "(1 | g) + (1 | h)", "(1 | h / g)", "(0 + x | g) + (1 | h)")
models <- c("reml", "ml", "poisson", "binomial", "ml", "reml")
quietly <- function(expr) tryCatch(suppressWarnings(suppressMessages(as.numeric(logLik(expr)))), error = function(e) NA)

designs <- lapply(seq_len(as.integer(given[1])) - 1, function(i) {
  model <- models[i %% 6 + 1]
  formula <- paste("y ~ x +", bars[i %/% 6 %% 6 + 1])
  levels <- sample(4:10, 1)
  n <- sample(45:80, 1)
  g <- c(seq_len(levels), sample(levels, n - levels, TRUE, rexp(levels)))
  h <- sample(rep_len(1:3, n))
  x <- round(rnorm(n), 1)
  sd <- sample(c(0, 0.1, 0.4, 1), 3, TRUE)
  eta <- 0.3 + 0.4 * x + rnorm(levels, 0, sd[1])[g] + rnorm(levels, 0, sd[2] / 2)[g] * x + rnorm(3, 0, sd[3])[h]
  y <- switch(model, poisson = rpois(n, exp(eta)), binomial = rbinom(n, 1, plogis(eta)), round(eta + rnorm(n), 2))
  d <- data.frame(y, x, g, h)
  isLinear <- model %in% c("reml", "ml")
  call <- if (isLinear) sprintf("lmer(%s, d, REML = %s)", formula, model == "reml") else sprintf("glmer(%s, d, %s)", formula, model)
  # glmer's own figure is off by up to 0.001 unless its inner iteration is tight.
  lme4 <- if (isLinear) quietly(eval(parse(text = call))) else
    quietly(glmer(as.formula(formula), d, model, control = glmerControl(tolPwrss = 1e-13)))
  other <- if (model == "reml") NA else quietly(glmmTMB(as.formula(formula), d, if (isLinear) "gaussian" else model))
  list(call = call, logLik = max(lme4, other, na.rm = TRUE), d = d)
})
lines <- sapply(designs, jsonlite::toJSON, dataframe = "columns", auto_unbox = TRUE, digits = 10)
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), given[3])
