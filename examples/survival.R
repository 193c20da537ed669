# Days of survival of 137 men with lung cancer, in a trial of two treatments (Kalbfleisch and Prentice, 1980).
d = read.csv("veteran.csv")

# Kaplan-Meier curves by the type of tumour, and the log-rank test.
curves = survfit(Surv(time, status) ~ celltype, data = d)
curves
plot(curves, xlab = "Days")
survdiff(Surv(time, status) ~ celltype, data = d)

# Hazard ratios, allowing for each man's Karnofsky score.
m = coxph(Surv(time, status) ~ trt + celltype + karno, data = d)
summary(m)

# Are the hazards proportional?
cox.zph(m)
