# Records what R prints for each script in scripts/. Run from the package's root: Rscript test/language/record.R
options(useFancyQuotes = FALSE, warn = -1)
icuSetCollate(locale = "en_US")
scripts <- normalizePath(Sys.glob("test/language/scripts/*.R"))
setwd("test/data")
for (script in scripts) {
  printed <- capture.output(suppressMessages(source(script, local = new.env(), print.eval = TRUE)))
  writeLines(trimws(printed, "right"), sub("R$", "txt", script))
}
