# Writes expected.json: R's answers for the tests in this folder. Run it from here; the tests themselves need no R.
suppressMessages({library(splines); library(jsonlite)})
options(warn = -1); invisible(icuSetCollate(locale = "en_US"))
cases <- fromJSON("expected.json", simplifyVector = FALSE)
d <- read.csv("../data/design.csv", stringsAsFactors = TRUE)
new <- transform(d[1:4, ], x = c(-1, 1.5, 5, 14), z = c(-5, 0, 0.3, 4))

predicted <- function(case) {
  frame <- model.frame(as.formula(case$formula), d)
  terms <- terms(frame)
  X <- model.matrix(terms, model.frame(terms, new, na.action = na.pass, xlev = .getXlevels(terms, frame)),
                    contrasts.arg = attr(model.matrix(terms, frame), "contrasts"))
  list(formula = case$formula, names = I(colnames(X)), values = I(as.vector(X)))
}
evaluated <- function(case) {
  x <- eval(str2lang(case$code))
  values <- if (is.numeric(x) || is.logical(x)) as.numeric(x) else as.character(x)
  list(code = case$code, names = I(as.character(if (is.matrix(x)) unlist(dimnames(x)) else names(x))), values = I(values))
}
lines <- function(results) paste(sapply(results, toJSON, auto_unbox = TRUE, digits = I(14), na = "null"), collapse = ",\n")
cat('{"newRows": [\n', lines(lapply(cases$newRows, predicted)), '\n], "vectors": [\n', lines(lapply(cases$vectors, evaluated)),
    "\n]}\n", sep = "", file = "expected.json")
