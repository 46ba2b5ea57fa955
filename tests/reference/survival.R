# Where glmnet scores a Cox model differently (always with Breslow ties, and a C-index that ignores
# offsets and strata), its coefficients are scored by the survival package instead.

scored_by_survival <- function(job) {
  job$family == "cox" && if (is.null(job$metric)) is.null(job$ties) else !is.null(job$strata)
}

cox_rows <- function(job, beta) {
  data.frame(
    y = survival_times(job$y), eta = as.vector(job$X %*% beta) + (job$offset %||% 0),
    weight = job$weights %||% 1, stratum = job$strata %||% 1
  )
}

efron_deviance <- function(rows) {
  fit <- coxph(y ~ offset(eta) + strata(stratum), rows, weights = weight, ties = "efron")
  events <- rows[rows$y[, "status"] == 1, ]
  ties <- split(events$weight, list(events$y[, ncol(events$y) - 1], events$stratum), drop = TRUE)
  W <- sapply(ties, sum)
  m <- lengths(ties)
  saturated <- -sum(W * log(W) + W / m * (lfactorial(m) - m * log(m)))
  2 * (saturated - fit$loglik[1])
}

held_out_score <- function(job, beta, held) {
  rows <- cox_rows(job, beta)
  if (is.null(job$metric)) {
    return((efron_deviance(rows) - efron_deviance(rows[!held, ])) / sum(rows$weight[held]))
  }
  concordance(y ~ eta + strata(stratum), rows[held, ], weights = weight, reverse = TRUE)$concordance
}

survival_curve_of <- function(job, lambdas) {
  scores <- sapply(sort(unique(job$folds)), function(fold) {
    held <- job$folds == fold
    training <- job
    for (name in c("X", "y")) training[[name]] <- job[[name]][!held, ]
    for (name in c("weights", "offset", "strata")) training[[name]] <- job[[name]][!held]
    apply(as.matrix(coef(path(training, lambda = lambdas))), 2, held_out_score, job = job, held = held)
  })
  sizes <- tapply(job$weights %||% rep(1, length(job$folds)), job$folds, sum)
  cvm <- unname(apply(scores, 1, weighted.mean, sizes))
  cvsd <- unname(sqrt(apply((scores - cvm)^2, 1, weighted.mean, sizes) / (length(sizes) - 1)))
  loss <- if (is.null(job$metric)) cvm else -cvm
  best <- which.min(loss)
  list(cvm = cvm, cvsd = cvsd, lambda.min = lambdas[best],
       lambda.1se = max(lambdas[loss <= loss[best] + cvsd[best]]))
}

# The survival probability of each shown row at five times, with the coefficients held fixed.
survival_at <- function(job, beta) {
  rows <- cox_rows(job, beta)
  model <- if (is.null(job$strata)) y ~ eta else y ~ eta + strata(stratum)
  fit <- coxph(model, rows, weights = weight, ties = job$ties %||% "efron",
               init = 1, iter.max = 0, robust = FALSE, model = TRUE)
  times <- quantile(job$y[, ncol(job$y) - 1], c(0, 0.2, 0.4, 0.6, 0.8), names = FALSE)
  probability <- sapply(job$shown + 1, function(row) {
    curve <- survfit(fit, rows[row, c("eta", "stratum")], se.fit = FALSE)
    summary(curve, times = times, extend = TRUE)$surv
  })
  list(times = times, probability = t(probability))
}
