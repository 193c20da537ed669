# Two normal distributions fitted to 200 people's heights.
d = read.csv("davis.csv")
# This row has its weight and height swapped.
d[12, c(2,3)] = d[12, c(3,2)]

# The likelihood written out, and maximised by Nelder-Mead.
written = mle(
  ~ log(p * dnorm(height, m1, s1) +
        (1 - p) * dnorm(height, m2, s2)),
  data = d, method = "nelder-mead",
  start = c(p = .5, m1 = 160, s1 = 1, m2 = 180, s2 = 1),
  lower = c(p = 0, s1 = 0, s2 = 0), upper = c(p = 1))
written

# EM reaches the same maximum from a poor start.
em = glm(height ~ 1, data = d, method = "em",
  family = mixture(gaussian, k = 2),
  start = list(prior = c(.5, .5),
               parameters = rbind(c(150, 200), c(1, 1))))
summary(em)

# With no start, many are tried. They find a higher maximum,
# with a narrow component, and list the one above.
glm(height ~ 1, data = d, family = mixture(gaussian, k = 2))

# The data, each of EM's two components, and their sum.
plot(em, xlab = "Height (cm)")

# The same sum, drawn by hand from the estimates.
p = prior(em)[1]
m1 = parameters(em)[1, 1]; s1 = parameters(em)[2, 1]
m2 = parameters(em)[1, 2]; s2 = parameters(em)[2, 2]
hist(d$height, col = "light green", probability = TRUE,
  main = "Heights of 200 people", xlab = "Height (cm)")
lines(density(d$height))
curve(p * dnorm(x, m1, s1) + (1 - p) * dnorm(x, m2, s2),
  add = TRUE, col = "blue", lwd = 2)
legend("topright", c("Kernel density", "Mixture"),
  col = c("black", "blue"), lwd = c(1, 2))
