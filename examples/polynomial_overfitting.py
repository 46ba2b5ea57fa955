"""Ten noisy points from a parabola: degree 1 underfits, and degree 9 only memorises them.

Writes polynomial_overfitting.png to the current folder.
"""

import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import foldwise as fw

x = np.linspace(-1, 1, 10)[:, None]
y = 1 + x[:, 0] + 3 * x[:, 0] ** 2 + np.random.default_rng(1).normal(0, 0.3, 10)
model = make_pipeline(PolynomialFeatures(), LinearRegression())

tuning = fw.tune(model, x, y, param="degree", values=range(1, 10), simpler="smaller", folds="loo")
print(tuning)

figure = Figure(figsize=(11, 4.5), layout="constrained")
fits, scores = figure.subplots(1, 2)
fits.plot(x, y, "o", color="black", label="data")
grid = np.linspace(-1, 1, 200)[:, None]
for degree, style in [(1, ":"), (2, "-"), (9, "--")]:
    fits.plot(grid, tuning.refit(degree).predict(grid), style, label=f"degree {degree}")
fits.set(xlabel="x", ylabel="y")
fits.legend()
tuning.plot(scores)
figure.savefig("polynomial_overfitting.png")
