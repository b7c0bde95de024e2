# CPU seconds for each bootstrap resample of mice and glm in a loop.
# Rscript imputation.R FILE RESAMPLES IMPUTATIONS CYCLES
suppressMessages(library(mice))
arguments <- commandArgs(trailingOnly = TRUE)
patients <- read.csv(arguments[1], stringsAsFactors = TRUE)
sizes <- as.integer(arguments[2:4])

refit <- function() {
  resample <- patients[sample(nrow(patients), replace = TRUE), ]
  imputed <- mice(resample, m = sizes[2], maxit = sizes[3], method = "pmm", printFlag = FALSE)
  rowMeans(sapply(complete(imputed, "all"), function(table) coef(glm(type ~ ., binomial, table))))
}

set.seed(1)
invisible(refit())
cat(sum(system.time(replicate(sizes[1], refit()))[1:2]) / sizes[1])
