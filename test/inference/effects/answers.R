# Records marginaleffects' and car's tables in answers.json. Run it from the root of the project.
suppressMessages({library(marginaleffects); library(MASS); library(splines); library(pscl); library(sandwich); library(jsonlite)})
deltaMethod <- car::deltaMethod
options(warn = -1, marginaleffects_safe = FALSE)

# The splines are given their knots, since marginaleffects 0.32 would place them anew in the changed rows.
models <- list(
  count = c("mtcars", 'd$cyl <- factor(d$cyl); d$quick <- d$qsec < 18; d$axle <- ifelse(d$drat > 3.5, "high", "low")
m <- glm(carb ~ wt + cyl + am + quick + gear + axle, poisson, d)'),
  linear = c("mtcars", "m <- lm(mpg ~ wt * am + factor(gear) + hp, d)"),
  logit = c("birthwt", 'd$race <- factor(d$race, labels = c("white", "black", "other"))
m <- glm(low ~ ns(age, knots = c(20, 25), Boundary.knots = c(14, 45)) + log(lwt) * race + smoke, binomial, d)'),
  rate = c("mtcars", "m <- glm(carb ~ wt + I(wt^2) + offset(log(drat)), quasipoisson, d, subset = hp < 300)"),
  exposure = c("mtcars", "m <- glm(carb ~ wt, poisson, d, offset = log(hp))"),
  missing = c("airquality", "m <- lm(Ozone ~ Wind * Temp + Solar.R, d, weights = Day)"),
  probit = c("menarche", "m <- glm(cbind(Menarche, Total - Menarche) ~ Age, binomial(\"probit\"), d)"),
  negbin = c("quine", "m <- glm.nb(Days ~ Eth * Age + Sex, d)"),
  zeroinfl = c("biochemists", "m <- zeroinfl(art ~ fem + ment + kid5 | ment + mar, d, dist = \"negbin\", reltol = 1e-15)"),
  hurdle = c("biochemists", "m <- hurdle(art ~ fem + log(ment + 1), d, reltol = 1e-15)")
)

calls <- list(
  count = c(
    "avg_slopes(m)", "avg_comparisons(m)", 'avg_comparisons(m, comparison = "ratio")',
    'avg_comparisons(m, comparison = "lnratio", transform = exp)', 'avg_slopes(m, type = "link")',
    'avg_slopes(m, variables = c("wt", "cyl"), by = c("axle", "am"))', "avg_predictions(m)",
    'avg_predictions(m, by = c("am", "cyl"), conf_level = 0.9)', 'avg_predictions(m, variables = c("cyl", "am"))',
    'avg_predictions(m, variables = "wt")', 'avg_predictions(m, variables = "am", by = "cyl")',
    'avg_predictions(m, variables = list(wt = c(3, 2)), by = c("am", "wt"))',
    'avg_predictions(m, by = "cyl", type = "invlink(link)")', "predictions(m, newdata = head(d, 3))",
    "predictions(m, newdata = datagrid(wt = 2:3, cyl = c(4, 8)))", 'predictions(m, newdata = "balanced", type = "response")',
    "datagrid(model = m, wt = range, cyl = unique)", 'datagrid(model = m, am = 0:1, grid_type = "counterfactual")',
    'avg_comparisons(m, variables = list(cyl = "pairwise", wt = "sd"))',
    'avg_comparisons(m, variables = list(cyl = "sequential", wt = "iqr"))',
    'avg_comparisons(m, variables = list(cyl = "revpairwise", wt = "2sd"))',
    'avg_comparisons(m, variables = list(cyl = c(8, 6), wt = 2, gear = "minmax"))',
    'avg_comparisons(m, variables = list(wt = c(3, 2)), comparison = "lift")',
    'avg_slopes(m, variables = c("wt", "am"), slope = "eyex")', 'avg_slopes(m, variables = "wt", slope = "eydx")',
    'avg_slopes(m, variables = "wt", slope = "dyex", df = 10)', 'avg_slopes(m, variables = "wt", vcov = FALSE)',
    'avg_predictions(m, by = "cyl", hypothesis = ~ pairwise)', 'avg_predictions(m, by = "cyl", hypothesis = ratio ~ reference)',
    'avg_predictions(m, by = "cyl", hypothesis = "b1 = b2")', 'avg_predictions(m, by = "cyl", hypothesis = c(1, -2, 1))',
    'avg_slopes(m, variables = c("am", "wt"), hypothesis = "am = wt")', "avg_slopes(m, hypothesis = ~ sequential)",
    'hypotheses(avg_slopes(m), "b1 = b3")', 'hypotheses(m, joint = "cyl", joint_test = "chisq")',
    'plot_predictions(m, condition = c("cyl", "am"), draw = FALSE)'
  ),
  linear = c(
    "avg_slopes(m)", "predictions(m)", 'slopes(m, variables = c("wt", "gear"), newdata = head(d, 2))', 'slopes(m, newdata = "mean")',
    'slopes(m, newdata = "median", variables = "am")', 'comparisons(m, variables = "wt", newdata = datagrid(am = 0:1))',
    'comparisons(m, comparison = "ratio", newdata = head(d, 1))', 'avg_slopes(m, vcov = "HC3")', "avg_slopes(m, vcov = ~ carb)",
    "avg_slopes(m, vcov = vcovHC(m, \"HC0\"))", 'avg_slopes(m, wts = "disp")', "avg_predictions(m, wts = d$qsec, by = \"vs\")",
    "hypotheses(m)", "hypotheses(m, 1)", 'hypotheses(m, c("wt = 2 * hp", "exp(b3 / b2) = 1", "`wt:am` + wt = 0"))',
    'hypotheses(m, joint = c("wt", "hp"))', 'deltaMethod(m, "wt / hp")', 'deltaMethod(m, "wt / Intercept", rhs = 0, level = 0.9)',
    'deltaMethod(m, "b1 * k", parameterNames = paste0("b", 0:6), constants = list(k = 3), vcov. = vcovHC)',
    'deltaMethod(c(a = 2, b = 5), "log(a / b)", vcov. = cbind(c(0.1, 0.02), c(0.02, 0.3)))',
    'plot_slopes(m, variables = "wt", condition = "am", draw = FALSE)'
  ),
  logit = c(
    "avg_slopes(m)", 'avg_comparisons(m, comparison = "lnor")', 'avg_comparisons(m, variables = "smoke", by = "race", vcov = "HC0")',
    'comparisons(m, variables = "race", comparison = "lnratio", newdata = datagrid(lwt = c(100, 150)))',
    'avg_predictions(m, variables = "race")', 'avg_slopes(m, newdata = subset(d, smoke == 1))', 'predictions(m, variables = "smoke", newdata = head(d, 2))'
  ),
  rate = c("avg_slopes(m)", 'avg_comparisons(m, vcov = "HC1")'),
  exposure = 'avg_slopes(m)[c("term", "contrast")]',
  missing = c("avg_slopes(m)", 'avg_predictions(m, by = "Month")', 'avg_slopes(m, by = "term")', "avg_slopes(m, wts = TRUE)"),
  probit = c("avg_slopes(m)", 'deltaMethod(m, "-Intercept / Age")'),
  negbin = c("avg_comparisons(m)", 'avg_predictions(m, by = "Eth")', 'predictions(m, newdata = head(d, 2))'),
  zeroinfl = c("avg_slopes(m)", 'avg_slopes(m, type = "zero", variables = "ment")', 'avg_predictions(m, by = "fem", type = "count")',
    "slopes(m, newdata = head(d, 2))"),
  hurdle = c("avg_slopes(m)", "predictions(m, newdata = datagrid(ment = c(0, 20)))")
)

answers <- lapply(names(models), function(name) {
  env <- new.env()
  env$d <- read.csv(file.path("test/data", paste0(models[[name]][1], ".csv")), stringsAsFactors = TRUE)
  eval(parse(text = models[[name]][2]), env)
  tables <- lapply(calls[[name]], function(call) {
    table <- as.data.frame(eval(parse(text = call), env))
    # These are R's two points of a finite difference, and its copy of the prediction between them.
    table <- table[!startsWith(names(table), "predicted")]
    lapply(table, function(x) I(if (is.factor(x)) as.character(x) else x))
  })
  list(name = name, data = models[[name]][1], script = models[[name]][2], tables = setNames(tables, calls[[name]]))
})

# marginaleffects 0.32 is wrong through these transforms, so their slopes are central differences of predict().
script <- 'm <- glm(mpg ~ bs(wt, 4) + poly(hp, 2):qsec + ns(disp, 2) + scale(drat) + I(disp^0.5 / drat), Gamma("log"), d)'
d <- read.csv("test/data/mtcars.csv")
eval(parse(text = script))
columns <- c("disp", "drat", "hp", "qsec", "wt")
slopes_at <- function(b) sapply(columns, function(x) {
  m$coefficients <- b
  at <- function(h) { d[[x]] <- d[[x]] + h; mean(predict(m, d, type = "response")) }
  h <- 1e-4 * sd(d[[x]])
  (at(h) - at(-h)) / (2 * h)
})
steps <- diag(1e-4 * sqrt(diag(vcov(m))))
J <- apply(steps, 2, function(h) (slopes_at(coef(m) + h) - slopes_at(coef(m) - h)) / (2 * sum(h)))
table <- list(term = columns, estimate = slopes_at(coef(m)), std.error = sqrt(diag(J %*% vcov(m) %*% t(J))))
answers[[length(answers) + 1]] <- list(name = "transforms", data = "mtcars", script = script,
  tables = list('avg_slopes(m)[c("term", "estimate", "std.error")]' = lapply(table, unname)))

writeLines(toJSON(answers, auto_unbox = TRUE, digits = I(7), na = "null"), "test/inference/effects/answers.json")
