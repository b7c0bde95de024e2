# rms's corrected AUC and its 95% limits for each table in a CSV file: Rscript rms_interval.R FILE
suppressMessages(library(rms))
tables <- read.csv(commandArgs(trailingOnly = TRUE)[1])
set.seed(1)
for (one in split(tables[-1], tables$table)) {
  invisible(capture.output(found <- suppressWarnings(validate(lrm(y ~ ., one, x = TRUE, y = TRUE), B = 200))))
  cat((1 + found["Dxy", c("index.corrected", "Lower", "Upper")]) / 2, "\n")
}
