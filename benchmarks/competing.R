# The seconds of one resample of Harrell's bootstrap by CSC and Score. Arguments: the mgus2 file, resamples.
suppressMessages({ library(riskRegression); library(prodlim); library(survival) })
arguments <- commandArgs(TRUE)
data <- na.omit(read.csv(arguments[1])[c("months", "first", "age", "sex", "mspike", "hgb")])
data$status <- match(data$first, c("censored", "progression", "death")) - 1

scored <- function(fit, rows) {
  Score(list(fit), Hist(months, status) ~ 1, data = rows, times = 240, cause = 1, se.fit = FALSE, null.model = FALSE)
}
one <- function() {
  resample <- data[sample(nrow(data), replace = TRUE), ]
  fit <- CSC(Hist(months, status) ~ age + sex + mspike + hgb, data = resample)
  list(scored(fit, resample), scored(fit, data))
}
set.seed(1)
invisible(one())
resamples <- as.integer(arguments[2])
cat(sum(system.time(for (b in seq_len(resamples)) one())[1:2]) / resamples)
