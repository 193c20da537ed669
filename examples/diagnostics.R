# One row of these data has its height and weight swapped. The plots find it.
d = read.csv("davis.csv")
m = lm(weight ~ height + sex, data = d)
plot(m)

d[12, ]
summary(update(m, data = d[-12, ]))
