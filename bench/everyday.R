# Rscript everyday.R FOLDER: times the job in the folder's meta.json. Text columns are factors already, which favours R.
suppressMessages({library(splines); library(sandwich); library(pscl)})
folder <- commandArgs(TRUE)[1]
meta <- jsonlite::read_json(file.path(folder, "meta.json"))
d <- as.data.frame(lapply(setNames(nm = names(meta$columns)), function(name) {
  x <- readBin(file.path(folder, name), "double", meta$n)
  levels <- unlist(meta$columns[[name]])
  if (length(levels)) factor(levels[x + 1]) else x
}))
invisible(eval(parse(text = c(meta$setup, "NULL"))))
job <- parse(text = meta$r)
times <- c()
while (length(times) < 5 && sum(times) < 2) {
  invisible(gc()); start <- Sys.time()
  suppressMessages(eval(job))
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times), "\n")
