# Damage to two types of aircraft in 30 strike missions, by bomb load and the crew's experience.
d = read.csv("aircraft.csv")
str(d)
m = lm(damage ~ bomber + load + experience, data = d)
X = model.matrix(m)
d$bomber = factor(d$bomber, labels = c("A4","A6"))
m2 = glm(damage ~ bomber + load + experience, data = d, family = poisson)
summary(m2)
