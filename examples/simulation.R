# A million rows, drawn at random and fitted.
set.seed(1)
n = 1000000
d = data.frame(dose = runif(n, 0, 10), age = rnorm(n, 50, 10))
d$cured = runif(n) < plogis(-1 + 0.5 * d$dose - 0.02 * d$age)

m = glm(cured ~ dose + age, data = d, family = binomial)
summary(m)
plot(m, "effect", term = "dose")
