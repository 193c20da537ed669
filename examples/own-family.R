# Months until loss of sight in 197 people with diabetes.
# Each had one eye treated by laser (Huster et al., 1989).
eyes = read.csv("retinopathy.csv")

# The log-logistic distribution. Censoring needs its cdf.
loglogistic = defineFamily("loglogistic",
  parameters = c(median = "log", s = "log"),
  support = "positive",
  logDensity =
    ~ dlogis(log(y), log(median), s, log = TRUE) - log(y),
  cdf = ~ plogis(log(y), log(median), s))

# Most eyes outlast the trial, and a person's two are alike.
m = glmer(
  Surv(months, blind) ~ treated * onset + (1 | patient),
  data = eyes, family = loglogistic, nAGQ = 15)
summary(m)

# How many times as long a treated eye lasts.
avg_comparisons(m, variables = "treated", by = "onset",
  type = "median", comparison = "lnratio", transform = exp)

# A typical patient. Past 75 months this is extrapolation.
plot_predictions(m, condition = c("onset", "treated"),
  type = "median", re.form = NA, ylab = "Median (months)")
