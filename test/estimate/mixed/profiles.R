# Writes profiles.json, with lme4's profile intervals. Run from this folder: Rscript profiles.R
suppressMessages(library(lme4))
cases <- list(
  list(data = "sleepstudy", call = "lmer(Reaction ~ Days + (Days || Subject), d)"),
  list(data = "dyestuff2", call = "lmer(Yield ~ 1 + (1 | Batch), d)"),
  list(data = "penicillin", call = "lmer(diameter ~ 1 + (1 | plate) + (1 | sample), d, REML = FALSE)"),
  list(data = "cbpp", call = "glmer(cbind(incidence, size - incidence) ~ factor(period) + (1 | herd), d, binomial, nAGQ = 5)")
)
lines <- sapply(cases, function(case) {
  d <- read.csv(sprintf("../../data/%s.csv", case$data))
  ends <- suppressMessages(confint(eval(parse(text = case$call))))
  jsonlite::toJSON(c(case, list(rows = rownames(ends), ends = unname(ends))), auto_unbox = TRUE, digits = I(6))
})
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "profiles.json")
