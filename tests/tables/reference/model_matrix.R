# Writes model_matrix.json: R's coding of each formula, on training rows and on new rows.
# Run from this folder: Rscript model_matrix.R
library(splines)
set.seed(1)
draw <- function(n, spread) data.frame(
  y = round(rnorm(n), 2),
  x = round(rnorm(n, 50, spread), 1),
  z = round(rexp(n), 2) + 0.25,
  tied = pmax(0, round(rnorm(n, -0.2), 1)),
  a = rep_len(c("north", "east", "west"), n),
  b = rep_len(c("no", "no", "yes", "yes"), n),
  k = sample(rep_len(c(2, 10, 33), n))
)
train <- draw(14, 10)
new <- draw(4, 40)
formulas <- c(
  "y ~ .", "y ~ . - z - a", "y ~ a * b", "y ~ a:b", "y ~ a + x:b", "y ~ x + x:a", "y ~ a/x",
  "y ~ b:x + a", "y ~ (a + b)/x", "y ~ 0 + a + b", "y ~ x + a:b + b - 1", "y ~ x:a - 1",
  "y ~ (x + a + b)^2", "y ~ a * b * x - a:b", "y ~ x:z + x:a", "y ~ a:b + b:factor(k)",
  "y ~ log(z) * I(x^2/10 - z) + sqrt(z) + pmin(x, 50) + I(-z^2) + I(2^-z)",
  "y ~ I(x > 50) * z + I(a == 'east')", "y ~ relevel(factor(a), ref = 'west') * x",
  "y ~ poly(x, 3) + poly(z, 2, raw = TRUE) + scale(x)", "y ~ poly(log(z), 2):b",
  "y ~ bs(x)", "y ~ bs(x, df = 6)", "y ~ bs(x, degree = 1, knots = c(45, 55))",
  "y ~ ns(x, 4)", "y ~ ns(x, df = 1)", "y ~ ns(x, knots = c(45, 55)) * b", "y ~ ns(tied, 3)"
)
cases <- lapply(formulas, function(text) {
  frame <- model.frame(as.formula(text), train)
  right <- delete.response(terms(frame))
  later <- suppressWarnings(model.frame(right, new, xlev = .getXlevels(right, frame)))
  X <- model.matrix(right, frame)
  kept <- attr(X, "assign") > 0
  jsonlite::toJSON(auto_unbox = TRUE, digits = I(11), list(
    formula = text, names = I(colnames(X)[kept]), terms = I(attr(X, "assign")[kept] - 1),
    intercept = !all(kept), train = X[, kept, drop = FALSE],
    new = model.matrix(right, later)[, kept, drop = FALSE]
  ))
})
columns <- function(frame) jsonlite::toJSON(frame, dataframe = "columns", digits = NA)
writeLines(c(
  paste0('{"train": ', columns(train), ","), paste0('"new": ', columns(new), ","),
  '"cases": [', paste(cases, collapse = ",\n"), "]}"
), "model_matrix.json")
