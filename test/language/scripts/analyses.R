library(MASS); library(car); library(sandwich); library(AER)
d <- read.csv("airquality.csv")
d$heat[d$Temp > 80] <- "hot"
d$heat[d$Temp <= 70] <- "cool"
table(d$heat, useNA = "ifany")
coef(lm(Wind ~ factor(heat, exclude = NULL), d))
nlevels(factor(d$heat, exclude = NULL))
nlevels(factor(d$Month, exclude = NULL))
replace(1:4, c(2, 3), 0)

# Results for each row come in the order of the subset.
rows <- c(40, 3, 5, 120, 1, 77, 10, 62, 9)
m <- lm(Ozone ~ Wind, d, subset = rows)
fitted(m)
resid(update(m, na.action = na.exclude))
model.frame(m)
set.seed(1)
rows <- sample(nrow(d))
vcovCL(lm(Temp ~ Wind, d, subset = rows), cluster = ~Month)

m <- lm(Ozone ~ poly(Wind, 2) + Temp + factor(Month), d)
predict(m, data.frame(Wind = c(5, NA, 12), Temp = 70, Month = 5:7), type = "terms", se.fit = TRUE)
head(residuals(m, type = "partial"), 3)
m$contrasts
inherits(m, "lm")
linearHypothesis(m, c("factor(Month)6 = factor(Month)7", "2 * Temp - poly(Wind, 2)1 = 3"))
linearHypothesis(m, "Temp = 1", vcov. = vcovHC)
linearHypothesis(m, c(0, 0, 0, 1, 0, 0, 0, 0), rhs = 2)
bptest(m)
bptest(m, studentize = FALSE)

d <- read.csv("mtcars.csv")
m <- lm(mpg ~ wt + qsec + drat + gear, d)
step(m, trace = 0)$anova
stepAIC(m, ~ . + am, trace = 0)$anova
vcovHC(lm(mpg ~ wt, d), type = "const")
m <- glm(carb ~ wt + hp, poisson, d)
vcovHC(m, type = "const")
anova(m, dispersion = 0.4, test = "Chisq")
anova(update(m, . ~ wt), m, dispersion = 0.4, test = "Chisq")
logLik(update(m, family = quasipoisson))
linearHypothesis(m, "wt + hp = 0")
head(predict(m, type = "terms"), 2)
dispersiontest(m)

t.test(mpg ~ am, data = d)
t.test(mpg ~ am, d, var.equal = TRUE, alternative = "less")
t.test(d$mpg, mu = 18, conf.level = 0.9)
t.test(d$wt, d$drat, paired = TRUE)
t.test(d$wt, d$drat)$p.value
cor.test(d$mpg, d$qsec)
cor.test(d$mpg, d$qsec, alternative = "greater")
chisq.test(d$am, d$vs)
chisq.test(table(d$cyl, d$am))
chisq.test(table(d$cyl, d$am))$expected
chisq.test(c(20, 30, 50), p = c(0.3, 0.3, 0.4))
shapiro.test(d$mpg)
c(shapiro.test(c(1, 2, 7))$p.value, shapiro.test(d$hp[1:5])$p.value, shapiro.test(d$hp[1:10])$p.value)

d <- read.csv("warpbreaks.csv", stringsAsFactors = TRUE)
a <- aov(breaks ~ wool * tension, d)
summary(a)
summary(update(a, . ~ tension))
summary(a)[[1]][["Pr(>F)"]]
summary.lm(a)$r.squared
class(a)
options(contrasts = c("contr.sum", "contr.poly"))
contrasts(d$tension)
m <- lm(breaks ~ wool * tension, d)
colnames(model.matrix(~tension, d))
options(contrasts = c("contr.treatment", "contr.poly"))
round(coef(m), 5)
Anova(m, type = 3)
coef(lm(breaks ~ tension, d))
