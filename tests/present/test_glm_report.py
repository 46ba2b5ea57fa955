import json
import os
import re
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import foldwise as fw
from foldwise.present.diagnostic_plots import panels_for
from foldwise.present.figures import new_figure

ODD = "<script>document.title='run'</script>$x^$"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"""

# The report forbids scripts, so a page around it does the measuring.
MEASURE = """<iframe src="report.html" style="width:375px"></iframe><script>
onload = () => {
  const page = frames[0].document, root = page.documentElement;
  document.body.textContent = JSON.stringify({
    overflow: root.scrollWidth - root.clientWidth,
    drawn: [...page.images].map(image => image.naturalWidth > 0),
    scripts: page.scripts.length,
    requests: frames[0].performance.getEntriesByType("resource").length,
  });
};
</script>"""


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 200))
    y = x + rng.normal(size=200)
    counts = rng.poisson(np.exp(x - 1))
    return pl.DataFrame({ODD: x, "_noise": noise, "y": y, "up": y > 0, "counts": counts})


@pytest.fixture(scope="module")
def report(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    fw.cv_glm(frame.drop("y", "counts"), "up", lambdas=12, seed=7).report(path)
    return path


def test_the_conclusion_comes_first_and_names_stay_text(report):
    page = report.read_text()
    assert re.findall("<h2>(.*)</h2>", page) == [
        "Conclusion",
        "The curve",
        "Fold by fold",
        "Coefficients",
        "The path",
        "Held-out predictions",
        "The data",
    ]
    assert "seed 7" in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
def test_the_page_fits_a_phone_and_fetches_nothing(report, tmp_path):
    (outer := report.with_name("measure.html")).write_text(MEASURE)
    flags = FLAGS.split()
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [CHROMIUM, *flags, f"--user-data-dir={tmp_path}", outer.as_uri()]
    dump = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    measured = json.loads(re.search("<body>(.*)</body>", dump, re.DOTALL)[1])
    assert measured == {"overflow": 0, "drawn": [True] * 6, "scripts": 0, "requests": 0}


def test_the_path_shows_coefficients_per_sd(frame):
    fit = fw.cv_glm(frame.drop("up", "counts"), "y", lambdas=8)
    ax = fit.plot_path(new_figure().add_subplot())
    expected = [fit.coef(at)[0] * frame[ODD].std(ddof=0) for at in fit.lambdas]
    assert_allclose(ax.lines[1].get_xydata(), np.column_stack([fit.lambdas, expected]))
    assert "_noise" in [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("y", "family", "titles"),
    [
        ("y", "gaussian", ["Actual against predicted", "Calibration"]),
        (["y", "counts"], "mgaussian", ["Actual against predicted"]),
        ("counts", "poisson", ["Calibration", "Lift"]),
        ("up", "multinomial", ["Calibration"]),
        (["counts", "up"], "cox", ["Survival by held-out risk"]),
    ],
)
def test_the_diagnostics_suit_the_family(frame, y, family, titles):
    fit = fw.cv_glm(frame[ODD].to_numpy(), frame[y], family=family, lambdas=[0.1, 0.01])
    rows, drawn = fit.held_out(), []
    for panel in panels_for(rows):
        panel(ax := new_figure().add_subplot(), rows, fit.schema.outcome.outputs)
        drawn.append(ax.get_title())
    assert drawn == titles


def test_long_names_keep_their_ends(frame):
    names = [f"a rather long name for a factor of two levels[{level}]" for level in "AB"]
    X = frame.select(ODD, "_noise").to_numpy()
    fit = fw.glm_path(X, frame["y"], lambdas=[0.1, 0.001], feature_names=names)
    legend = fit.plot_path(new_figure().add_subplot()).get_legend()
    assert [text.get_text()[-3:] for text in legend.get_texts()] == ["[A]", "[B]"]


@pytest.mark.parametrize(("n_times", "style"), [(3, "default"), (50, "steps-post")])
def test_survival_at_a_few_times_is_not_drawn_as_steps(frame, n_times, style):
    X = frame.select(ODD).to_numpy()
    fit = fw.glm_path(X, (np.exp(frame["y"]), frame["up"]), family="cox", lambdas=[0.1])
    survival = fit.survival(X[:1], np.linspace(1, 5, n_times), at=0.1)
    assert survival.plot(new_figure().add_subplot()).lines[0].get_drawstyle() == style
