# Two normal distributions fitted to the heights of 200 people.
d = read.csv("davis.csv")
d[12, c(2,3)] = d[12, c(3,2)]  # This row has its weight and height swapped.
X = d$height

# The likelihood written out, and maximised within bounds by Nelder-Mead.
written = mle(~ log(p * dnorm(height, m1, s1) + (1 - p) * dnorm(height, m2, s2)), data = d,
              start = c(p = .5, m1 = 160, s1 = 1, m2 = 180, s2 = 1),
              lower = c(p = 0, s1 = 0, s2 = 0), upper = c(p = 1), method = "nelder-mead")
written

# EM reaches the same maximum from a poor start.
em = glm(height ~ 1, data = d, family = mixture(gaussian, k = 2), method = "em",
         start = list(prior = c(.5, .5), parameters = rbind(c(150, 200), c(1, 1))))
summary(em)

# With no start, many are tried. They find a higher maximum, with a narrow component, and list the one above.
glm(height ~ 1, data = d, family = mixture(gaussian, k = 2))

p = prior(em)[1]
m1 = parameters(em)[1, 1]; s1 = parameters(em)[2, 1]
m2 = parameters(em)[1, 2]; s2 = parameters(em)[2, 2]

hist(X, col="light green", probability=TRUE)
lines(density(X))
u = seq(130, 210, by=.25)
v = p*dnorm(u, m1, s1) + (1-p)*dnorm(u, m2, s2)
lines(u, v, col="blue", lwd=2)
