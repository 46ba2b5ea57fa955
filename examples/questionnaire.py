"""Validating a questionnaire by double cross-validation, on simulated answers.

120 applicants answer 15 five-point items, of which only five reflect the trait behind their later
performance. An equation fitted to half of them looks better than it proves on the other half.
"""

import numpy as np
import polars as pl

import foldwise as fw

random = np.random.default_rng(0)
trait = random.normal(size=120)
loadings = np.r_[np.full(5, 0.8), np.zeros(10)]
answers = (3 + np.outer(trait, loadings) + random.normal(0, 0.8, (120, 15))).round().clip(1, 5)
applicants = pl.DataFrame(answers, schema=[f"item_{j}" for j in range(1, 16)])
applicants = applicants.with_columns(performance=50 + 7 * trait + random.normal(0, 7, 120))

print(fw.double_cv(applicants, "performance", repeats=100))

# With so few cases per item, a plain sum of the five relevant items beats fitted weights.
scale = applicants.select("performance", score=pl.sum_horizontal(applicants.columns[:5]))
summed = fw.double_cv(scale, "performance", repeats=100)
print(f"\nThe summed scale's mean validity is {summed.validities.mean():.3f}.")
