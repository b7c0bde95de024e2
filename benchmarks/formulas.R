# Fits each line of formulas.txt to its table, and writes the fitted values of the complete rows.
suppressMessages({library(splines); library(rms)})
folder <- commandArgs(TRUE)[1]
formulas <- readLines(file.path(folder, "formulas.txt"))
answers <- vapply(seq_along(formulas), function(i) {
  data <- read.csv(file.path(folder, paste0(i - 1, ".csv")), na.strings = "")
  data$flag <- as.logical(data$flag)
  tryCatch({
    capture.output(fit <- suppressWarnings(lm(as.formula(formulas[i]), data, tol = 1e-11)))
    paste(sprintf("%.17g", fitted(fit)), collapse = " ")
  }, error = function(e) paste("error", gsub("\n", " ", conditionMessage(e))))
}, "")
writeLines(answers, file.path(folder, "fitted.txt"))
