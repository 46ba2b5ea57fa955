# Converged cv.glmnet on each job named on the command line. Run it through make.py.

source("benchmarks/jobs.R")
source("tests/reference/survival.R")
stopifnot(packageVersion("glmnet") == "5.0")

path <- function(job, ..., control = job$control) {
  call_with("glmnet", c(model_arguments(job), list(..., control = control)))
}

choices <- function(fit, job, at) {
  shown <- job$shown + 1
  offset <- model_arguments(job)$offset[shown]
  coefficients <- do.call(coef, c(list(fit), at))
  list(
    at = at,
    prediction = drop(do.call(predict, c(list(fit, job$X[shown, ], type = "response", newoffset = offset), at))),
    coefficients = if (ncol(job$X) <= 20 && !is.list(coefficients)) as.vector(coefficients)
  )
}

reference <- function(original) {
  job <- original
  # Centring leaves a Cox model's coefficients unchanged; without it glmnet may never converge.
  if (job$family == "cox") job$X <- scale(as.matrix(job$X), scale = FALSE)
  lambda_max <- path(job, nlambda = 5, lambda.min.ratio = 0.5)$lambda[1]
  # Start above lambda_max: exactly there, whether a column is in use depends on rounding.
  lambdas <- signif(1.1 * lambda_max * job$depth^seq(0, 1, length.out = 16), 4)
  fit <- call_with("cv.glmnet", c(validation_arguments(job), list(
    lambda = lambdas, control = job$control, grouped = anyDuplicated(job$folds) > 0
  )))
  stopifnot(length(fit$lambda) == length(lambdas))
  curve <- if (scored_by_survival(job)) survival_curve_of(job, lambdas) else fit
  at <- list(min = list(s = curve$lambda.min), `1se` = list(s = curve$lambda.1se))
  result <- list(lambda_max = lambda_max, lambdas = lambdas, mean = curve$cvm, se = curve$cvsd)
  if (isTRUE(job$relax)) {
    relaxed <- fit$relaxed
    at <- list(min = list(s = relaxed$lambda.min, gamma = relaxed$gamma.min),
               `1se` = list(s = relaxed$lambda.1se, gamma = relaxed$gamma.1se))
    result$gammas <- relaxed$gamma
    result$mean <- unname(lapply(relaxed$statlist, `[[`, "cvm"))
    result$se <- unname(lapply(relaxed$statlist, `[[`, "cvsd"))
  }
  if (!is.null(job$max_predictors)) {
    capped <- path(job, control = c(job$control, dfmax = job$max_predictors))
    return(list(lambda_max = lambda_max, lambdas = capped$lambda, n_predictors = capped$df))
  }
  if (job$family == "cox") {
    result$survival <- survival_at(job, as.vector(coef(fit, s = curve$lambda.min)))
  }
  c(result, lapply(at, choices, fit = fit$glmnet.fit, job = original))
}

# A run that warns is unusable. glmnet cannot always reach the tightest threshold, so take the
# tightest at which it gives no warning.
converged_reference <- function(job) {
  for (slack in 10^(0:3)) {
    job$control <- list(thresh = 1e-20 * slack, maxit = 1e7, epsnr = 1e-15 * slack, mxitnr = 2000)
    result <- tryCatch(reference(job), warning = identity)
    if (!inherits(result, "warning")) return(c(result, thresh = job$control$thresh))
  }
  stop(conditionMessage(result))
}

for (file in commandArgs(trailingOnly = TRUE)) {
  message(basename(file))
  jsonlite::write_json(converged_reference(read_job(file)), sub("json$", "out", file),
                       auto_unbox = TRUE, digits = I(10), null = "null")
}
