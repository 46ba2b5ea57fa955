import json
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import foldwise as fw
from foldwise.glm.families import Poisson

FIXTURE = Path(__file__).parent / "fixtures" / "model-v1.json"
NEW = pl.DataFrame({"area": ["south", "north"], "age": [1.0, -0.5], "years": [2.0, 0.5]})


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("cost ~ bs(age, df=4) + area:noise", {"relax": True, "l1_ratio": [0.5, 1]}),
        ("lapsed ~ age + area", {"metric": "auc"}),
        ("band ~ age + area", {"family": fw.Multinomial(grouped=True)}),
        ("claims ~ age + area", {"family": fw.Tweedie(1.5), "exposure": "years"}),
        ("cbind(cost, wins) ~ age + area", {"family": "mgaussian"}),
        ("Surv(time, status) ~ age", {"family": "cox", "event_value": 2, "strata": "area"}),
    ],
)
def test_a_loaded_model_is_the_same_model(policies, tmp_path, formula, options):
    fit = fw.cv_glm(policies, formula, lambdas=[0.2, 0.05, 0.01], folds=3, **options)
    fit.save(tmp_path / "model.json")
    model = fw.load(tmp_path / "model.json")
    for at in ("min", "1se", *fit.lambdas):
        assert_allclose(model.predict(policies, at), fit.predict(policies, at), rtol=1e-12)
    assert str(model) == str(fit)
    if "strata" in options:
        expected = fit.survival(policies).probabilities
        assert_array_equal(model.survival(policies).probabilities, expected)
    with pytest.raises(fw.InputError, match=r"not on this model's grid.*0\.05"):
        model.predict(policies, 0.06)


def test_a_path_from_arrays_can_be_saved_again(arrays, tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    fw.glm_path(*arrays).save(first)
    fw.load(first).save(second)
    assert first.read_text() == second.read_text()


def test_the_first_format_still_predicts():
    model = fw.load(FIXTURE)
    assert model.feature_names == ["age", "area[north]", "area[south]", "area[west]"]
    intercept, age, north, south = -0.006550, 0.461658, -0.081651, 0.536988  # As in the file.
    rates = np.exp([intercept + age + south, intercept - age / 2 + north])
    assert_allclose(model.predict(NEW), rates * [2, 0.5], rtol=1e-5)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 100_000, "cut short"),
        (lambda text: '{"a": 1}', "not a foldwise model"),
        (lambda text: text.replace('"version":1', '"version":2', 1), "Upgrade foldwise"),
        (lambda text: text.replace('"paths"', '"trails"'), "damaged: it lacks 'paths'"),
        (lambda text: text.replace('"poisson"', '"os.system"'), "no family"),
        (lambda text: text.replace('"l1_ratio":1.0', '"l1_ratio":"nan"'), "l1_ratio"),
        (lambda text: re.sub(r'(?<="column_sds":\[)[^,]+', "1e308", text), "SD is too large"),
    ],
)
def test_a_damaged_file_is_explained(tmp_path, damage, message):
    (tmp_path / "model.json").write_text(damage(FIXTURE.read_text()))
    with pytest.raises(fw.InputError, match=message):
        fw.load(tmp_path / "model.json")


def places(node):
    """Every (container, key) in a JSON value; of a list, only its first element."""
    keys = node if isinstance(node, dict) else node[:1] and [0] if isinstance(node, list) else []
    for key in keys:
        yield node, key
        yield from places(node[key])


@pytest.mark.parametrize("value", [None, -1, 10**30, "x", [], [[1]], {}])
def test_any_one_changed_value_gives_a_model_or_an_input_error(tmp_path, value):
    content, file = json.loads(FIXTURE.read_text()), tmp_path / "model.json"
    for container, key in list(places(content)):
        original, container[key] = container[key], value
        file.write_text(json.dumps(content))
        container[key] = original
        with suppress(fw.InputError):
            model = fw.load(file)
            assert not np.isnan(model.predict(NEW)).any(), key
            assert str(model)


def test_a_family_of_ones_own_is_not_saved(policies, tmp_path):
    class Mine(Poisson):
        pass

    fit = fw.glm_path(policies, "claims ~ age", family=Mine(), lambdas=[0.1])
    with pytest.raises(fw.InputError, match="never holds"):
        fit.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())
