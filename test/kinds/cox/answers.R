# Writes answers.json from R's survival package. Run it from the project's root.
library(survival)
library(emmeans)
library(car)
cases <- list()
case <- function(data, script, checks) {
  scope <- new.env()
  scope$d <- read.csv(sprintf("test/data/%s.csv", data))
  eval(parse(text = sub("^(.*m <- coxph\\(.*)\\)$", "\\1, eps = 1e-11)", script)), scope)
  values <- lapply(checks, function(check) I(as.numeric(eval(parse(text = check), scope))))
  cases[[length(cases) + 1]] <<- list(data = data, script = script, checks = setNames(values, checks))
}

fitted <- c("coef(summary(m))", "m$loglik", "BIC(m)", "m$concordance", "m$score", "m$wald.test", "m$means", "summary(m)$rsq",
  "summary(m)$conf.int", "head(m$linear.predictors)", "head(residuals(m))", 'head(residuals(m, "deviance"))',
  sprintf('head(residuals(m, "%s"), 3)', c("score", "dfbeta", "dfbetas")), 'colSums(residuals(m, "schoenfeld")^2)',
  'colSums(residuals(m, "scaledsch")^2)', "cox.zph(m)$table", 'cox.zph(m, "rank", terms = FALSE)$table', 'cox.zph(m, "log")$table')
predicted <- c("head(predict(m))", "unlist(predict(m, d[5:7, ], se.fit = TRUE))", 'predict(m, d[5:7, ], type = "risk", reference = "zero")',
  'head(predict(m, type = "expected"))', 'unlist(predict(m, d[5:7, ], type = "expected", se.fit = TRUE))',
  'predict(m, d[5:7, ], type = "survival")', 'predict(m, d[5:7, ], type = "terms")', "tail(basehaz(m)$hazard)", "tail(basehaz(m, centered = FALSE)$hazard)")
curves <- c(sprintf("summary(survfit(m, d[c(2, 100), ]), times = c(30, 100, 200))$%s", c("surv", "std.err", "lower", "n.risk")),
  "summary(survfit(m))$table")
tests <- c("anova(m)$loglik", "anova(m)$Chisq", 'drop1(m, test = "Chisq")$AIC[1:3]')
cox <- function(data, call, checks, before = NULL) case(data, paste(c(before, paste("m <-", call)), collapse = "; "), checks)

cox("veteran", "coxph(Surv(time, status) ~ celltype + karno + I(trt - 1), d)", c(fitted, predicted, curves, tests, "colSums(cox.zph(m)$y^2)"))
cox("veteran", 'coxph(Surv(time, status) ~ karno + age + strata(celltype), d, ties = "breslow")', c(fitted, predicted, curves, tests,
  "summary(survfit(m, data.frame(karno = c(40, 80), age = 60)), times = 50)$surv"))
cox("veteran", "coxph(Surv(time, status) ~ karno + age, d, weights = w)", c(fitted, predicted, curves), "d$w <- 1 + d$diagtime %% 3")
cox("veteran", "coxph(Surv(time, status) ~ karno + age + strata(trt) + strata(prior), d, weights = diagtime / 7)", c(fitted, "m$rscore", "m$naive.var"))
cox("veteran", "coxph(Surv(time, status) ~ trt + age + offset(-karno / 30), d)", c(fitted, curves[1:3], "predict(m, d)[1:3]"))
cox("veteran", "coxph(Surv(time, status) ~ karno * strata(trt) + celltype, d)", c(fitted[1:4], "predict(m, d[5:7, ])"))
cox("veteran", "coxph(Surv(time, status) ~ karno:strata(trt) + age - 1, d)", fitted[1:4])
cox("veteran", "coxph(Surv(time, status) ~ karno + I(2 * karno) + trt + age + strata(trt), d)", c("coef(m)", "m$loglik", "AIC(m)"))
cox("veteran", "coxph(Surv(time, status) ~ 1, d)", c("m$loglik", "head(residuals(m))", "tail(basehaz(m)$hazard)"))
cox("lung", "coxph(Surv(time, status) ~ age + I(age^2) + wt.loss, d, na.action = na.exclude)", c(fitted[1:7], "head(residuals(m))", "head(predict(m))"))
cox("cgd", "coxph(Surv(tstart, tstop, status) ~ treat + age, d)", c(fitted, predicted[-5], curves,
  'predict(m, d[5:7, ], type = "expected")'))
cox("cgd", "coxph(Surv(tstart, tstop, status) ~ treat + age + cluster(id), d, weights = 1 + id %% 2)", c(fitted, curves[1:3], "m$rscore"))
cox("cgd", "coxph(Surv(tstart / 365.25, tstop / 365.25, status) ~ treat + age + strata(age > 10), d, id = id)", fitted)
case("veteran", "m <- step(coxph(Surv(time, status) ~ karno + age + prior, d), ~ . + trt + celltype, trace = 0)", "coef(m)")
case("veteran", "a <- coxph(Surv(time, status) ~ age, d); b <- update(a, ~ . + karno)", c("anova(a, b)$Chisq", "concordance(b)$var"))
cox("lung", "coxph(Surv(time, status) ~ age + sex, d)", c("head(model.matrix(m))", "model.matrix(m, d[3:4, ])", "head(m$y[, \"status\"])",
  'head(residuals(m, "partial"))', 'residuals(m, "dfbeta", collapse = d$age %/% 10)', "residuals(m, collapse = d$age %/% 10)",
  'unlist(concordance(m, newdata = d[100:200, ])[c("concordance", "count", "n", "var")])', "cox.zph(m)[2]$table", "tail(survfit(m, d[1:3, ])[2]$surv)"))
cox("lung", "coxph(Surv(time, status) ~ wt.loss + strata(sex), d, weights = 1 + (age > 60), na.action = na.exclude)",
  c("head(residuals(m, weighted = TRUE))", "concordance(m, newdata = d[1:90, ])$concordance",
    sprintf("tail(survfit(m, data.frame(wt.loss = c(0, 9, 30)))[%s]$surv)", c("1, 2", "2, ", ", 3", "4"))))
cox("cgd", "coxph(Surv(tstart, tstop, status) ~ treat + age, d, init = c(-1, 0.01), iter.max = 0)", c("coef(summary(m))", "logLik(m)", "head(residuals(m))"))
cox("veteran", "coxph(Surv(time, status) ~ celltype + karno + strata(trt), d, cluster = age)",
  c("summary(emmeans(m, ~ celltype))$emmean", "summary(pairs(emmeans(m, ~ celltype)))$SE", "Anova(m)$Chisq"))

estimates <- c(sprintf("tail(s$%s, 4)", c("time", "n.risk", "n.event", "surv", "cumhaz", "std.chaz")), "s$strata",
  sprintf("summary(s, times = c(0, 50, 100, 300, 900))$%s", c("time", "n.risk", "n.event", "n.censor", "surv", "std.err", "lower", "upper")),
  "head(summary(s)$n.censor, 30)", "summary(s)$table", "summary(s, rmean = 200)$table", "unlist(quantile(s))")
for (type in c("log", "log-log", "plain", "logit", "arcsin"))
  case("lung", sprintf('s <- survfit(Surv(time, status) ~ sex, d, conf.type = "%s", conf.int = 0.9)', type), estimates[c(14, 15, 17)])
case("lung", "s <- survfit(Surv(time, status) ~ sex, d)", c("tail(s[2]$surv)", 'tail(s["sex=1"]$time)', "summary(s, times = c(300, 11))$surv",
  'summary(s, rmean = "individual")$table', 'summary(s, rmean = "none")$table',
  "summary(s, times = 365, scale = 365, rmean = 500)$table", "summary(s, times = 365, scale = 365)$time", "summary(s, times = 365, data.frame = TRUE)$std.err"))
case("lung", 's <- survfit(Surv(time, status == 1) ~ 1, d, conf.type = "log-log")', "head(s$lower)")
for (type in c("fleming-harrington", "fh2"))
  case("lung", sprintf('s <- survfit(Surv(time, status) ~ 1, d, type = "%s", se.fit = FALSE)', type), c("tail(s$surv)", "summary(s)$table"))
case("lung", "s <- survfit(Surv(time, status) ~ sex + I(age > 60), d)", estimates)
case("veteran", "s <- survfit(Surv(time, status) ~ 1, d, weights = trt)", c(estimates, "tail(s$lower)", "summary(s, times = 2000, extend = TRUE)$n.risk"))
case("veteran", "s <- survfit(Surv(time, status) ~ trt, d, weights = age / 60)", estimates)
case("veteran", "s <- survfit(Surv(time, status) ~ trt, d, stype = 2, ctype = 2)", estimates)
case("cgd", "s <- survfit(Surv(tstart, tstop, status) ~ treat, d)", estimates[-c(9, 17, 18)])
case("cgd", "s <- survfit(Surv(tstart, tstop, status) ~ treat, d, cluster = id)", estimates[c(4, 6, 12:15)])
case("veteran", "s <- survfit(Surv(c(1, 2, 3, 4), c(1, 1, 1, 0)) ~ 1)", c("quantile(s, conf.int = FALSE)", "summary(s)$table"))
for (call in c("~ celltype, d", "~ celltype + trt, d, rho = 1", "~ trt + strata(celltype), d, rho = 0.5"))
  case("veteran", sprintf("s <- survdiff(Surv(time, status) %s)", call), sprintf("s$%s", c("n", "obs", "exp", "var", "chisq", "pvalue")))

writeLines(paste0("[", paste(sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = I(10), na = "null"), collapse = ",\n"), "]"), "test/kinds/cox/answers.json")
