# Dobson's counts, with no data frame.
counts <- c(18, 17, 15, 20, 10, 20, 25, 13, 12)
outcome <- gl(3, 1, 9)
treatment <- gl(3, 3, labels = c("a", "b", "c"))
m <- glm(counts ~ outcome + treatment, family = poisson())
round(coef(m), 6)
fitted(m)
residuals(m, type = "pearson")
m$residuals
m$weights
weights(m)
m$linear.predictors[1:2]
m$family
family(m)$link
m$family$linkinv(0:1)
binomial()$linkfun(0.25)
logLik(m)
attr(logLik(m), "df")
with(m, 1 - deviance / null.deviance)
pchisq(deviance(m), df.residual(m), lower.tail = FALSE)
m$call
deparse(formula(m))
class(m)
m$xlevels
predict(m, data.frame(outcome = "2", treatment = "b"), type = "resp", se.fit = TRUE)
smaller <- update(m, . ~ . - treatment)
smaller$call
coef(update(smaller, family = quasipoisson, subset = counts > 10))
coef(summary(smaller, dispersion = 2))
summary(smaller)$cov.unscaled
head(model.frame(m), 2)
