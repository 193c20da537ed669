# Months until loss of vision in both eyes of 197 people with diabetes, one eye treated by laser (Huster et al., 1989).
eyes = read.csv("retinopathy.csv")

# The log-logistic distribution, as a family. Censoring needs its distribution function.
loglogistic = defineFamily("loglogistic", c(median = "log", shape = "log"), support = "positive",
  logDensity = ~ dlogis(log(y), log(median), 1 / shape, log = TRUE) - log(y),
  cdf = ~ plogis(log(y), log(median), 1 / shape))

# Most eyes outlast the trial, and a person's two eyes are alike.
m = glmer(Surv(months, blind) ~ treated * onset + (1 | patient), eyes, loglogistic, nAGQ = 15)
summary(m)

# How many times as long a treated eye lasts.
avg_comparisons(m, variables = "treated", by = "onset", type = "median", comparison = "lnratio", transform = exp)
plot_predictions(m, condition = c("onset", "treated"), type = "median", re.form = NA, ylab = "Median (months)")
