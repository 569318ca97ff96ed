import json

import pytest

from sourcepick import InputError, PacMan, Sarsa


def test_pac_man_gets_the_papers_settings():
    assert Sarsa(**PacMan().learner_defaults("sarsa")).settings() == {
        "features": "given",
        "alpha": 0.001,
        "gamma": 0.999,
        "lambda": 0.9,
        "epsilon": 0.05,
        "traces": "accumulating",
    }


def test_settings_rebuild_the_learner_after_being_stored_as_json():
    settings = Sarsa(features="radial", lambda_=0.5, bounds=[(0, 1)]).settings()
    assert settings["lambda"] == 0.5
    assert Sarsa(**json.loads(json.dumps(settings))).settings() == settings


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lamda": 0.5}, "Did you mean 'lambda'"),
        ({"features": "tile"}, "Did you mean 'tiles'"),
        ({"features": "given", "cells": 4}, "with given features 'cells'"),
        ({"lambda": 1.5}, "lambda cannot be 1.5"),
        ({"alpha": float("nan")}, "alpha cannot be nan"),
        ({"bounds": [[1, 0]]}, "low must be less than high"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        Sarsa(**settings)
