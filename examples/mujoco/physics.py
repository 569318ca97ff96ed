"""A MuJoCo factory: the inverted pendulum, with another pole and another motor."""

import gymnasium
import mujoco


def inverted_pendulum(pole_mass: float = 5.0, gear: float = 100.0) -> gymnasium.Env:
    # Make and change a new environment on every call: deepcopy and gymnasium.make(env.spec) undo the changes.
    env = gymnasium.make("InvertedPendulum-v5", max_episode_steps=200)
    model, data = env.unwrapped.model, env.unwrapped.data
    pole = model.body("pole")
    pole.inertia *= pole_mass / pole.mass  # The same shape at another density.
    pole.mass = pole_mass
    model.actuator_gear[0, 0] = gear
    mujoco.mj_setConst(model, data)  # Recomputes what MuJoCo derives from masses.
    return env
