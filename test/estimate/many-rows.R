# Records R's answers on 30,000 rows in many-rows.json: Rscript test/estimate/many-rows.R
# many-rows.test.ts makes the same rows, from the same generator (Park and Miller, 1988).
library(MASS)
library(pscl)
n <- 30000
state <- 1
draw <- function() vapply(seq_len(n), function(i) (state <<- (16807 * state) %% 2147483647) / 2147483647, 0)
d <- data.frame(x = 2 * draw() - 1, g = letters[1 + floor(5 * draw()^2)], z = 250 * (draw() < 0.001))
for (j in 1:12) d[[paste0("w", j)]] <- draw()
eta <- 0.6 * d$x + 0.3 * (d$g == "b") + d$z / 250 + 0.2 * d$w1
d$amount <- -exp(eta) * log(draw() * draw()) / 2
d$binary <- as.numeric(draw() < 1 / (1 + exp(1 - eta)))
d$count <- floor(-3 * exp(eta) * log(draw()))
d$inflated <- d$count * (draw() < 0.7 + 0.1 * d$x)

wide <- paste0("w", 1:12, collapse = " + ")
calls <- c(
  "glm(binary ~ x + g + z, binomial)", "glm(binary ~ x * g + z, binomial('probit'))",
  "glm(binary ~ x + z, binomial('cloglog'))", sprintf("glm(count ~ x + %s, poisson)", wide),
  sprintf("glm(count ~ x + g + z + %s, poisson)", wide), "glm(count ~ x + g + z, poisson('sqrt'))",
  "glm(count ~ x + g + z + offset(w2), quasipoisson)", "glm(amount ~ x + g + z, Gamma('log'))",
  "glm(amount ~ x + z, Gamma)", "glm(amount ~ g + z, inverse.gaussian)",
  "glm(amount ~ x + g + z, gaussian('log'), weights = w3)", "glm(amount ~ x * g + z, gaussian)",
  "glm.nb(count ~ x + g + z)", "zeroinfl(inflated ~ x + z | x)", "hurdle(inflated ~ x + z | x, dist = 'negbin')"
)
numbers <- function(x) paste(sprintf("%.10g", x), collapse = ", ")
records <- vapply(calls, function(text) {
  call <- str2lang(text)
  call$data <- quote(d)
  # optim() steps badly in z's units, so the two-part models are fitted to z / 250 and scaled back.
  twoPart <- grepl("^(zeroinfl|hurdle)", text)
  if (twoPart) {
    call$data <- quote(transform(d, z = z / 250))
    call$reltol <- 1e-15
  } else {
    call$control <- quote(glm.control(epsilon = 1e-13, maxit = 200))
  }
  m <- eval(call)
  units <- ifelse(twoPart & grepl("_z$", names(coef(m))), 250, 1)
  sprintf('{ "call": "%s", "estimates": [%s], "stdErrors": [%s], "logLik": %s }', text, numbers(coef(m) / units),
    numbers(sqrt(diag(vcov(m))) / units), if (is.na(logLik(m))) "null" else sprintf("%.12g", logLik(m)))
}, "")
writeLines(c("[", paste(records, collapse = ",\n"), "]"), "test/estimate/many-rows.json")
