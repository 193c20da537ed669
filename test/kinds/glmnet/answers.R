# Writes answers.json, with what the glmnet package gives when it is made to converge.
# Run from this folder: Rscript answers.R
suppressMessages(library(glmnet))
glmnet.control(thresh = 1e-20, maxit = 1e8, epsnr = 1e-14, mxitnr = 500)
setup <- "set.seed(7); n <- 150; common <- rnorm(n)
d <- data.frame(a = 50 + 9 * (common + rnorm(n)), b = common + rnorm(n), c = runif(n) / 100, e = rnorm(n), g = factor(sample(c('p', 'q', 'r', 's'), n, TRUE)))
x <- model.matrix(~ a + b * g + c + e, d)[, -1]
eta <- (d$a - 50) / 25 - d$b / 3 + 40 * d$c + (d$g == 'q') / 2
w <- 0.5 + 2 * runif(n); o <- runif(n) - 0.5; folds <- sample(rep(1:5, length.out = n))
y <- 3 * eta + 2 * rnorm(n); yes <- as.numeric(runif(n) < plogis(2 * eta - 1)); count <- floor(exp(eta + o + rnorm(n) / 2))
amount <- exp(eta + rnorm(n) / 3); won <- round(6 * plogis(eta + rnorm(n))); label <- factor(ifelse(yes == 1, 'ill', 'well'))
wide <- cbind(x, matrix(rnorm(n * 600), n) + common)"
eval(parse(text = setup))
cases <- list()
case <- function(call, checks) {
  m <- suppressWarnings(eval(parse(text = call)))
  values <- lapply(checks, function(check) I(as.numeric(as.matrix(eval(parse(text = check))))))
  cases[[length(cases) + 1]] <<- list(call = call, checks = setNames(values, checks))
}
path <- function(arguments, x = "x") {
  new <- sprintf("%s[1:3, ]%s", x, if (grepl("offset", arguments)) ", newoffset = o[1:3]" else "")
  case(sprintf("m <- glmnet(%s, %s)", x, arguments),
       c("length(m$lambda)", "m$lambda[2:3]", "m$df[c(2, 5, 9)]", "m$dev.ratio[c(2, 9)]", "m$nulldev", "deviance(m)[9]", "coef(m)[1:11, 9]",
         sprintf("predict(m, %s, s = mean(m$lambda[5:6]), type = 'response')", new)))
}
validation <- function(arguments, x = "x", before = "") {
  case(sprintf("%sm <- cv.glmnet(%s, %s)", before, x, arguments),
       c("m$cvm[c(2, 5, 9, 15)]", "m$cvsd[c(2, 5, 9, 15)]", "m$lambda.min", "m$lambda.1se", "coef(m)[1:11, 1]", "coef(m, s = 'lambda.min')[1:11, 1]"))
}
for (response in c("y", "yes, family = 'binomial'", "count, family = 'poisson'")) {
  for (options in c("", ", alpha = 0", ", alpha = 0.3, weights = w, offset = o", ", alpha = 0.6, standardize = FALSE", ", alpha = 0.5, intercept = FALSE",
                    ", alpha = 0.8, penalty.factor = c(0, 2, 1, 1, 1, 3, Inf, 1, 1, 0.5)", ", lower.limits = -0.1, upper.limits = 0.3, exclude = 2",
                    ", nlambda = 20, lambda.min.ratio = 0.05, weights = w * (o > -0.3)"))
    path(paste0(response, options))
  path(response, "wide")
  path(paste0(response, ", alpha = 0.4, weights = w, offset = o"), "wide")
  for (measure in c("deviance", "mse", "mae"))
    validation(sprintf("%s, foldid = folds, weights = w, offset = o, type.measure = '%s'", response, measure))
  validation(paste0(response, ", alpha = 0.5, nfolds = 4"), before = "set.seed(3); ")
}
path("y, dfmax = 5")
path("y, lower.limits = 0")
path("label, family = 'binomial'")
path("cbind(6 - won, won), family = 'binomial', weights = w")
for (family in c("y, family = gaussian()", "yes, family = binomial('probit')", "yes, family = binomial('cloglog')", "count, family = quasipoisson()",
                 "amount, family = Gamma('log')", "amount, family = gaussian('log')", "count, family = negative.binomial(3)")) {
  negative.binomial <- MASS::negative.binomial
  path(paste0(family, ", alpha = 0.5, weights = w, offset = o"))
  validation(paste0(family, ", foldid = folds, nlambda = 30"))
}
for (measure in c("class", "auc")) for (response in c("label", "yes, weights = w", "cbind(6 - won, won)"))
  validation(sprintf("%s, family = 'binomial', foldid = folds, type.measure = '%s'", response, measure))
validation("y, foldid = folds, lambda = 0.8^(0:19)", "wide")
validation("y, foldid = rep(1:75, 2), nlambda = 20")
jsonlite::write_json(list(setup = setup, cases = cases), "answers.json", auto_unbox = TRUE, digits = I(8))
