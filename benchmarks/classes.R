# Times an R peer: Rscript classes.R PEER FILE FORMULA RESAMPLES. Prints the CPU seconds to a resample.
suppressMessages({library(rms); library(glmnet); library(nnet)})
arguments <- commandArgs(trailingOnly = TRUE)
frame <- read.csv(arguments[2], stringsAsFactors = TRUE)
formula <- as.formula(arguments[3])
if ("pupils" %in% names(frame)) frame$pupils <- factor(frame$pupils) # rms cannot take factor() in a formula

# These only refit and predict; they are not charged for computing any metric.
by_loop <- function(refit) function(count) for (i in seq_len(count)) refit(sample(nrow(frame), replace = TRUE))

run <- switch(arguments[1],
  lrm = function(count) validate(lrm(formula, data = frame, x = TRUE, y = TRUE), B = count),
  multinom = by_loop(function(rows) predict(multinom(formula, frame[rows, ], trace = FALSE), frame, "probs")),
  cv.glmnet = by_loop(function(rows) {
    while (min(table(frame[rows, 1])) < 4) rows <- sample(nrow(frame), replace = TRUE) # or glmnet stops
    x <- as.matrix(frame[-1])
    fit <- cv.glmnet(x[rows, ], frame[rows, 1], family = "multinomial", type.multinomial = "grouped")
    predict(fit, x, s = "lambda.min")
  })
)
set.seed(1)
count <- as.integer(arguments[4])
invisible(suppressWarnings(run(1)))
cat(sum(system.time(suppressWarnings(run(count)))[1:2]) / count)
