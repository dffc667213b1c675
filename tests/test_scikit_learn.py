"""scikit-learn's estimator checks. Those that feed in numbers are redone here with texts."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted

from nlprepro.bertgcn import BertGCN
from nlprepro.tests.stored import STORED
from nlprepro.textgcn import TextGCN

WITHOUT_DATA = [
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_valid_tag_types",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_get_params_invariance",
    "check_set_params",
    "check_parameters_default_constructible",
]


@pytest.fixture(params=["textgcn", "bertgcn"])
def model(request):
    if request.param == "textgcn":
        return TextGCN(epochs=3, hidden_size=4)
    return BertGCN(encoder=str(STORED / "encoder"), epochs=1, hidden_size=4, precision="fp32")


@pytest.mark.parametrize("check", WITHOUT_DATA)
def test_the_checks_that_need_no_data(check, model):
    getattr(estimator_checks, check)(type(model).__name__, model)


@pytest.mark.parametrize("classes", [["one", "two"], [-1, 1], [False, True]], ids=str)
def test_the_checks_on_data(classes, model, sample):
    texts, before = np.array(sample.texts[:30], object), model.get_params()
    labels = np.array(classes)[np.arange(30) % 2]
    assert is_classifier(model)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    with pytest.raises(NotFittedError):
        model.predict(texts)

    assert model.fit(texts, labels) is model
    check_is_fitted(model)
    assert model.get_params() == before
    assert model.classes_.tolist() == classes
    found = model.predict_proba(texts)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert (model.predict(texts) == model.classes_[found.argmax(axis=1)]).all()
    assert model.score(texts, labels) == np.mean(model.predict(texts) == labels)
    np.testing.assert_allclose(model.predict_proba(texts[::-2]), found[::-2], atol=1e-5)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(texts), found)
    np.testing.assert_array_equal(model.fit(list(texts), list(labels)).predict_proba(texts), found)
    assert not hasattr(clone(model), "classes_")


@pytest.mark.parametrize("value", [-1, "helloworld", np.array([1.0, 4.0]), [1], {}], ids=repr)
def test_a_bad_value_is_refused_by_fit_and_not_before(value, model):
    """scikit-learn's own check would take `**settings` for the name of a setting."""
    given = dict.fromkeys(model.resolved_config().to_record(), value)
    model = type(model)(**given).set_params(**given)
    with pytest.raises(ValueError, match="must be"):
        model.fit(["good", "bad"], [0, 1])


def test_measurements_are_no_classes(model, sample):
    with pytest.raises(ValueError, match="continuous"):
        model.fit(sample.texts[:30], np.linspace(0.1, 3.3, 30))
