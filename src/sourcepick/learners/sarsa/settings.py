"""Sarsa's settings, whose defaults depend on the kind of features."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from sourcepick.core.errors import InputError, unknown


def _rising(bound: tuple[float, float]) -> tuple[float, float]:
    if bound[0] >= bound[1]:
        raise ValueError("low must be less than high")
    return bound


class Settings(BaseModel):
    """For features that the environment gives. The defaults are those of Sinapov et al. (2015)."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    features: str = "given"
    alpha: float = Field(0.001, gt=0)
    gamma: float = Field(0.999, ge=0, le=1)
    lambda_: float = Field(0.9, ge=0, le=1, alias="lambda")
    epsilon: float = Field(0.05, ge=0, le=1)
    traces: Literal["accumulating", "replacing"] = "accumulating"


class GridSettings(Settings):
    """For tiles and radial bases. None leaves a setting to be chosen from the task."""

    features: str = "tiles"
    alpha: float = Field(0.2, gt=0)
    gamma: float = Field(0.99, ge=0, le=1)
    traces: Literal["accumulating", "replacing"] = "replacing"
    initial_value: float | None = None
    grids: int | None = Field(None, ge=1, le=1024)
    cells: int | None = Field(None, ge=1)
    span: int | None = Field(None, ge=1)
    bounds: list[Annotated[tuple[float, float], AfterValidator(_rising)]] | None = None


_BY_FEATURES: dict[str, type[Settings]] = {"given": Settings, "tiles": GridSettings, "radial": GridSettings}


def parse_settings(given: dict[str, Any]) -> Settings:
    given = {"lambda" if name == "lambda_" else name: value for name, value in given.items()}
    features = str(given.get("features", "tiles"))
    if features not in _BY_FEATURES:
        raise unknown("kind of Sarsa features", features, _BY_FEATURES)
    model = _BY_FEATURES[features]
    known = [field.alias or name for name, field in model.model_fields.items()]
    for name in given:
        if name not in known:
            raise unknown(f"setting of Sarsa with {features} features", name, known)
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"Sarsa's {first['loc'][0]} cannot be {first['input']!r}: {first['msg']}.") from None
