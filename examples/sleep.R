# Reaction times of 18 people over ten days of short sleep (Belenky et al., 2003).
d = read.csv("sleepstudy.csv")

# Each person has an intercept and a slope of their own.
m = lmer(Reaction ~ Days + (Days | Subject), data = d)
summary(m)

# Do the slopes differ between people?
anova(update(m, . ~ Days + (1 | Subject)), m)

plot(Reaction ~ Days, data = d, col = "grey", main = "The average person", ylab = "Reaction time (ms)")
abline(coef = fixef(m), col = "blue", lwd = 2)
plot(ranef(m))
