# Survival of 137 patients with lung cancer, in a trial of
# two treatments (Kalbfleisch and Prentice, 1980).
d = read.csv("veteran.csv")

# Kaplan-Meier curves by type of tumour, and their test.
curves = survfit(Surv(time, status) ~ celltype, data = d)
curves
plot(curves, xlab = "Days")
survdiff(Surv(time, status) ~ celltype, data = d)

# Hazard ratios, allowing for the Karnofsky score.
m = coxph(Surv(time, status) ~ trt + celltype + karno, d)
summary(m)

# Are the hazards proportional? Not for tumour and score.
cox.zph(m)
