# Reaction times of 18 people over ten days of short sleep
# (Belenky et al., 2003).
d = read.csv("sleepstudy.csv")

# Each person has an intercept and a slope of their own.
m = lmer(Reaction ~ Days + (Days | Subject), data = d)
summary(m)

# The average person's line, and how each differs from it.
plot(Reaction ~ Days, data = d, ylab = "Reaction (ms)")
abline(coef = fixef(m), col = "blue", lwd = 2)
plot(ranef(m))

# Would one slope serve for everyone?
parallel = update(m, . ~ Days + (1 | Subject))
anova(parallel, m)
