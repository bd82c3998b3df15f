"""Train a model on scikit-learn's copy of the Wisconsin breast cancer data, and gate it."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import modelcheck


@pytest.fixture(scope="module")
def predictions():
    cases = load_breast_cancer(as_frame=True)
    diagnosis = cases.target_names[cases.target]
    train, test, known, truth = train_test_split(
        cases.data, diagnosis, test_size=0.4, random_state=0
    )
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(train, known)
    return {
        "y_true": truth,
        "y_pred": model.predict(test),
        "y_score": model.predict_proba(test)[:, list(model.classes_).index("malignant")],
        "size": np.where(test["mean radius"] > 14, "large", "small"),
    }


def test_it_finds_malignant_tumours(predictions):
    modelcheck.assert_passes(
        ["recall >= 0.9", "precision >= 0.9", "roc_auc >= 0.98"],
        data=predictions,
        positive="malignant",
    )


def test_it_is_accurate_at_every_size_and_not_by_luck(predictions):
    rule = {"check": "accuracy >= 0.85", "by": "size", "confidence": 0.95}
    modelcheck.assert_passes(rule, data=predictions)
