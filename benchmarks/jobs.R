# Reads a job written by jobs.py and restates it in glmnet's terms.

suppressPackageStartupMessages({
  library(glmnet)
  library(survival)
})

restore <- function(entry) {
  if (!is.list(entry)) return(entry)
  if (!is.null(entry$indptr)) {
    return(Matrix::sparseMatrix(i = restore(entry$indices), p = restore(entry$indptr),
                                x = restore(entry$data), dims = entry$shape, index1 = FALSE))
  }
  numbers <- readBin(entry$file, "double", prod(entry$shape), size = entry$bytes)
  if (length(entry$shape) == 1) numbers else matrix(numbers, entry$shape[1], byrow = entry$order == "C")
}

read_job <- function(path) lapply(jsonlite::read_json(path, simplifyVector = TRUE), restore)

negative_binomial <- function(theta) {
  family <- poisson()
  family$family <- "negative binomial"
  family$variance <- function(mu) mu + mu^2 / theta
  family$dev.resids <- function(y, mu, wt) {
    2 * wt * (y * log(pmax(y, 1) / mu) - (y + theta) * log((y + theta) / (mu + theta)))
  }
  family
}

survival_times <- function(y) if (ncol(y) == 2) Surv(y[, 1], y[, 2]) else Surv(y[, 1], y[, 2], y[, 3])

model_arguments <- function(job) {
  family <- switch(job$family,
    gamma = Gamma(link = "log"),
    tweedie = statmod::tweedie(var.power = job$power, link.power = 0),
    negative_binomial = negative_binomial(job$theta),
    job$family
  )
  y <- job$y
  if (!is.null(job$trials)) y <- cbind(job$trials - y, y)
  if (job$family == "cox") y <- survival_times(y)
  if (!is.null(job$strata)) y <- stratifySurv(y, job$strata)
  Filter(Negate(is.null), list(
    x = job$X, y = y, family = family, alpha = job$l1_ratio, weights = job$weights,
    offset = if (is.null(job$exposure)) job$offset else log(job$exposure),
    penalty.factor = job$penalty_factor, lower.limits = job$lower, upper.limits = job$upper,
    standardize = job$standardize, intercept = job$intercept,
    standardize.response = job$standardize_response,
    type.multinomial = if (isTRUE(job$grouped)) "grouped",
    cox.ties = if (job$family == "cox") job$ties %||% "efron"
  ))
}

validation_arguments <- function(job) {
  measure <- job$metric %||% "default"
  c(model_arguments(job), list(
    foldid = job$folds, relax = isTRUE(job$relax),
    type.measure = switch(measure, cindex = "C", measure)
  ))
}

# do.call would copy the data into the call that glmnet records, so pass names instead.
call_with <- function(name, arguments) {
  do.call(name, sapply(names(arguments), as.name), envir = list2env(arguments, parent = globalenv()))
}
