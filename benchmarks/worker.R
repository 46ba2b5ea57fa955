# cv.glmnet in its own process: Rscript benchmarks/worker.R CORES JOB. See worker.py.

source("benchmarks/jobs.R")
cores <- as.integer(commandArgs(trailingOnly = TRUE)[1])
job <- read_job(commandArgs(trailingOnly = TRUE)[2])
doMC::registerDoMC(cores)

seconds <- function(job) {
  arguments <- c(validation_arguments(job), list(lambda = job$lambdas, parallel = cores > 1))
  repeats <- rbind(job$folds)
  gc()
  start <- Sys.time()
  for (r in seq_len(nrow(repeats))) {
    arguments$foldid <- repeats[r, ]
    call_with("cv.glmnet", arguments)
  }
  as.numeric(Sys.time() - start, units = "secs")
}

reply <- function(value) {
  cat(jsonlite::toJSON(value, auto_unbox = TRUE, digits = NA), "\n")
  flush(stdout())
}

supported <- is.null(job$column_groups)
if (supported && !is.null(job$lambdas)) {
  token <- list(X = job$X[, 1:3], lambdas = job$lambdas[1:3], folds = rep_len(1:4, nrow(job$X)))
  invisible(seconds(modifyList(job, token)))
}
reply(supported)

requests <- file("stdin", "r")
while (length(request <- readLines(requests, 1))) {
  reply(switch(request, time = seconds(job), grid = call_with("glmnet", model_arguments(job))$lambda))
}
