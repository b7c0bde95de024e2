# Times an R peer on a CSV file: Rscript peers.R PEER FILE FORMULA RESAMPLES. Prints the seconds.
suppressMessages({library(rms); library(glmnet); library(survival); library(logistf); library(nnet)})
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
frame <- read.csv(arguments[2], stringsAsFactors = TRUE)
factors <- regmatches(arguments[3], gregexpr("(?<=factor\\()\\w+", arguments[3], perl = TRUE))[[1]]
frame[factors] <- lapply(frame[factors], factor) # rms cannot take factor() in a formula
formula <- as.formula(gsub("factor\\((\\w+)\\)", "\\1", arguments[3]))

by_rms <- function(fit) function(count) validate(fit(formula, data = frame, x = TRUE, y = TRUE), B = count)

# But for CSC, the other peers only refit and predict; they are not charged for computing any metric.
by_loop <- function(refit) function(count) for (i in seq_len(count)) refit(sample(nrow(frame), replace = TRUE))

by_glmnet <- function(alpha) {
  y <- eval(formula[[2]], frame)
  x <- as.matrix(frame[setdiff(names(frame), all.vars(formula[[2]]))])
  family <- if (inherits(y, "Surv")) "cox" else "binomial"
  by_loop(function(rows) predict(cv.glmnet(x[rows, ], y[rows], family = family, alpha = alpha), x, s = "lambda.min"))
}

by_grouped_glmnet <- function() {
  y <- factor(eval(formula[[2]], frame))
  x <- as.matrix(frame[setdiff(names(frame), all.vars(formula[[2]]))])
  by_loop(function(rows) {
    while (min(table(y[rows])) < 4) rows <- sample(nrow(frame), replace = TRUE) # or glmnet stops
    predict(cv.glmnet(x[rows, ], y[rows], family = "multinomial", type.multinomial = "grouped"), x, s = "lambda.min")
  })
}

# For mgus2, at 240 months
by_csc <- function() {
  suppressMessages({library(riskRegression); library(prodlim)})
  frame <<- na.omit(frame[all.vars(formula)])
  frame$status <<- match(frame$first, c("censored", "progression", "death")) - 1
  by_loop(function(rows) {
    drawn <<- frame[rows, ]
    fit <- CSC(Hist(months, status) ~ age + sex + mspike + hgb, data = drawn)
    for (scored in list(drawn, frame)) {
      Score(list(fit), Hist(months, status) ~ 1, scored, times = 240, cause = 1, se.fit = FALSE, null.model = FALSE)
    }
  })
}

# With as many imputations and cycles as honestfit makes in a resample
by_mice <- function() by_loop(function(rows) {
  imputed <- mice::mice(frame[rows, ], m = 5, maxit = 10, method = "pmm", printFlag = FALSE)
  rowMeans(sapply(mice::complete(imputed, "all"), function(table) coef(glm(formula, binomial, table))))
})

run <- switch(peer,
  "multinomial lasso" = by_grouped_glmnet(),
  multinom = by_loop(function(rows) predict(multinom(formula, frame[rows, ], trace = FALSE), frame, "probs")),
  CSC = by_csc(),
  mice = by_mice(),
  lrm = by_rms(lrm),
  cph = by_rms(cph),
  ols = by_rms(ols),
  lasso = by_glmnet(1),
  "elastic-net" = by_glmnet(0.5),
  ridge = by_glmnet(0),
  logistf = by_loop(function(rows) predict(logistf(formula, frame[rows, ], pl = FALSE), frame)),
  step = by_loop(function(rows) {
    drawn <<- frame[rows, ]
    predict(step(glm(formula, binomial, drawn), direction = "backward", trace = 0), frame)
  })
)

set.seed(1)
invisible(capture.output(suppressMessages(suppressWarnings({
  run(2)
  seconds <- system.time(run(as.integer(arguments[4])))[["elapsed"]]
}))))
cat(seconds)
