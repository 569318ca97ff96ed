"""Changing the physics of Gymnasium's own environments, and all that they compute from it only once."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs import classic_control

from sourcepick.core.errors import InputError, unknown


@dataclass(frozen=True)
class _Physics:
    positive: str
    """The attributes that may be set and must be above zero."""
    free: str
    """The other attributes that may be set."""
    derive: Callable[[Any, Mapping[str, Any]], None]
    """Brings the environment up to date, given the attributes that were set."""
    optional: str = ""
    """Attributes that are derived unless they are set."""


def vary(env: gymnasium.Env, **attributes: Any) -> gymnasium.Env:
    """Set attributes of ``env.unwrapped``, refusing misspelt ones, and return ``env``.

    On the classic-control tasks, derived quantities and spaces follow. Call it before wrapping the spaces.
    """
    core = env.unwrapped
    physics = _PHYSICS.get(type(core))
    known = settable(env)
    for name, value in attributes.items():
        if name not in known:
            raise unknown(f"parameter of {type(core).__name__}", name, known)
        if physics and name in physics.positive.split() and not value > 0:
            raise InputError(f"{name} must be above zero, but is {value}.")
        setattr(core, name, value)
    for kind, inherited in _PHYSICS.items():
        if isinstance(core, kind):
            inherited.derive(core, attributes)
    return env


def settable(env: gymnasium.Env) -> list[str]:
    """The attributes that ``vary`` can set."""
    core = env.unwrapped
    if physics := _PHYSICS.get(type(core)):
        return [*constants(env), *physics.optional.split()]
    present = {k: v for owner in (*type(core).__mro__[::-1], core) for k, v in vars(owner).items()}
    plain = int | float | str | list | tuple
    return [name for name, value in present.items() if name[0] != "_" and isinstance(value, plain)]


def constants(env: gymnasium.Env) -> dict[str, Any]:
    """The physical constants of a classic-control task. Elsewhere they cannot be told from state."""
    physics = _PHYSICS.get(type(env.unwrapped))
    names = f"{physics.positive} {physics.free}".split() if physics else []
    return {name: getattr(env.unwrapped, name) for name in names}


def with_switches(name: str, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
    """The parameters of a registered environment, and any switch without which one of them does nothing."""
    switches = (each for prefix, each in _SWITCHES.items() if name.startswith(prefix))
    needed = {switch: True for each in switches for given, switch in each.items() if given in parameters}
    return {**parameters, **{switch: parameters.get(switch, True) for switch in needed}}


def refuse_stale(env: gymnasium.Env) -> None:
    """Raise InputError if the physics was changed by hand, and what follows from it was left as it was."""
    core: Any = env.unwrapped
    remedy = "Set attributes with sourcepick.vary(env, name=value)."
    if type(core).step is classic_control.CartPoleEnv.step:
        derived = {
            "total_mass": (core.total_mass, core.masscart + core.masspole),
            "polemass_length": (core.polemass_length, core.masspole * core.length),
        }
    elif type(core).step is classic_control.PendulumEnv.step:
        derived = {"action_space": (core.action_space.high[0], core.max_torque)}  # type: ignore[attr-defined]
    elif hasattr(model := getattr(core, "model", None), "body_subtreemass"):
        derived = {"body_subtreemass": (model.body_subtreemass[0], model.body_mass.sum())}  # type: ignore[union-attr]
        remedy = "Call mujoco.mj_setConst(model, data) after changing masses."
    else:
        return
    for name, (held, due) in derived.items():
        if not math.isclose(held, due, rel_tol=1e-6):
            raise InputError(f"{name} is stale: it has {held:g} where the physics gives {due:g}. {remedy}")


def _box(present: gymnasium.Space, high: list[float], low: list[float] | None = None) -> spaces.Box:
    """``present`` if it has these bounds: a new Box takes half as long as making the environment."""
    upper = np.array(high, np.float32)
    lower = -upper if low is None else np.array(low, np.float32)
    wanted = lower.tobytes(), upper.tobytes()
    if isinstance(present, spaces.Box) and (present.low.tobytes(), present.high.tobytes()) == wanted:
        return present
    return spaces.Box(lower, upper)


def _cart_pole(env: Any, given: Mapping[str, Any]) -> None:
    if given.keys() & {"masscart", "masspole", "length"}:
        env.total_mass = env.masspole + env.masscart
        env.polemass_length = env.masspole * env.length
    if given.keys() & {"x_threshold", "theta_threshold_radians"}:
        env.observation_space = _box(
            env.observation_space, [2 * env.x_threshold, np.inf, 2 * env.theta_threshold_radians, np.inf]
        )


def _pendulum(env: Any, given: Mapping[str, Any]) -> None:
    if "max_torque" in given:
        env.action_space = _box(env.action_space, [env.max_torque])
    if "max_speed" in given:
        env.observation_space = _box(env.observation_space, [1, 1, env.max_speed])


def _mountain_car(env: Any, given: Mapping[str, Any]) -> None:
    if given.keys() & {"min_position", "max_position", "max_speed"}:
        env.observation_space = _box(
            env.observation_space, [env.max_position, env.max_speed], [env.min_position, -env.max_speed]
        )


def _acrobot(env: Any, given: Mapping[str, Any]) -> None:
    if "LINK_LENGTH_1" in given:
        env.LINK_COM_POS_1 = given.get("LINK_COM_POS_1", env.LINK_LENGTH_1 / 2)
    if "LINK_LENGTH_2" in given:
        env.LINK_COM_POS_2 = given.get("LINK_COM_POS_2", env.LINK_LENGTH_2 / 2)
    if "LINK_MOI" in given:
        vars(env).pop("_dsdt", None)
    elif given.keys() & {"LINK_LENGTH_1", "LINK_LENGTH_2", "LINK_MASS_1", "LINK_MASS_2"}:
        vars(env).pop("_dsdt", None)
        # The standard link has mass, length and inertia 1, so a link of the same shape has inertia m l².
        first, second = env.LINK_MASS_1 * env.LINK_LENGTH_1**2, env.LINK_MASS_2 * env.LINK_LENGTH_2**2
        env.LINK_MOI = (first + second) / 2
        if first != second:
            env._dsdt = partial(_acrobot_rates, env, first, second)
    if given.keys() & {"MAX_VEL_1", "MAX_VEL_2"}:
        env.observation_space = _box(env.observation_space, [1, 1, 1, 1, env.MAX_VEL_1, env.MAX_VEL_2])
    if "AVAIL_TORQUE" in given:
        env.action_space = spaces.Discrete(len(env.AVAIL_TORQUE))


def _acrobot_rates(env: Any, inertia_1: float, inertia_2: float, state: np.ndarray) -> tuple[float, ...]:
    """Solves M(θ) θ̈ = f for links of unequal inertia, which Gymnasium's one LINK_MOI cannot express."""
    angle_1, angle_2, speed_1, speed_2, torque = state.tolist()
    mass_1, mass_2, length = env.LINK_MASS_1, env.LINK_MASS_2, env.LINK_LENGTH_1
    centre_1, centre_2, gravity = env.LINK_COM_POS_1, env.LINK_COM_POS_2, 9.8
    aligned, crossed = (mass_2 * length * centre_2 * part(angle_2) for part in (math.cos, math.sin))
    m22 = inertia_2 + mass_2 * centre_2**2
    m12 = m22 + aligned
    m11 = inertia_1 + mass_1 * centre_1**2 + mass_2 * length**2 + m12 + aligned
    weight_2 = gravity * mass_2 * centre_2 * math.sin(angle_1 + angle_2)
    weight_1 = gravity * (mass_1 * centre_1 + mass_2 * length) * math.sin(angle_1) + weight_2
    f1 = crossed * speed_2 * (2 * speed_1 + speed_2) - weight_1
    f2 = torque - crossed * speed_1**2 - weight_2
    determinant = m11 * m22 - m12**2
    return speed_1, speed_2, (m22 * f1 - m12 * f2) / determinant, (m11 * f2 - m12 * f1) / determinant, 0.0


_SWITCHES = {"LunarLander": {"wind_power": "enable_wind", "turbulence_power": "enable_wind"}}
_TRACK = "min_position max_position goal_position goal_velocity"
_PHYSICS: dict[type, _Physics] = {
    classic_control.CartPoleEnv: _Physics(
        "masscart masspole length tau x_threshold theta_threshold_radians",
        "gravity force_mag kinematics_integrator",
        _cart_pole,
    ),
    classic_control.PendulumEnv: _Physics("m l dt max_torque max_speed", "g", _pendulum),
    classic_control.MountainCarEnv: _Physics("max_speed", f"force gravity {_TRACK}", _mountain_car),
    classic_control.Continuous_MountainCarEnv: _Physics("max_speed", f"power {_TRACK}", _mountain_car),
    classic_control.AcrobotEnv: _Physics(
        "LINK_LENGTH_1 LINK_LENGTH_2 LINK_MASS_1 LINK_MASS_2 MAX_VEL_1 MAX_VEL_2 dt",
        "AVAIL_TORQUE torque_noise_max",
        _acrobot,
        optional="LINK_COM_POS_1 LINK_COM_POS_2 LINK_MOI",
    ),
}
