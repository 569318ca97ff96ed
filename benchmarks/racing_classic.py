"""Families for races: the classic control tasks, with their physics varied."""

import warnings

import gymnasium
import numpy as np
from racing_played import TASKS, Played, best_of, log_uniform, replayable
from scipy.ndimage import map_coordinates


def cartpole(rng: np.random.Generator) -> Played:
    """Gymnasium's CartPole with noisy sensors. Linear policies by random search; returns stop at 200."""

    def draw(count):
        return log_uniform(rng, [0.1, 3], [2, 30], count)

    def play(task, weights, seeds):
        env = gymnasium.make_vec("CartPole-v1", len(weights) * seeds, "vector_entry_point")
        env.length, env.force_mag, env.polemass_length = task[0], task[1], task[0] * env.masspole
        env.reset(seed=0)
        env.state = np.tile(rng.uniform(-0.1, 0.1, (4, seeds)), len(weights))
        state, standing, total, seen = env.state.T, True, 0, []
        for error in rng.normal(0, [0.1, 0.2, 0.06, 0.3], (200, seeds, 4)):
            sensed = state.reshape(len(weights), seeds, 4) + error
            state, _, fell, _, _ = env.step(
                (np.einsum("psd,pd->ps", sensed, weights) > 0).ravel().astype(int)
            )
            total, standing = total + standing, standing & ~fell
            seen.append(sensed[:, 0])
        return total.reshape(len(weights), seeds), np.array(seen)

    searches = [(task, rng.normal([0, 0, 2, 1], [0.3, 0.5, 2, 1], (12, 4))) for task in draw(32)]
    weights = best_of(play, searches, 4)
    return replayable(
        draw(TASKS), lambda task: play(task, weights, 100), lambda seen: weights @ seen.T > 0, rng
    )


def pendulum(rng: np.random.Generator) -> Played:
    """Pendulum-v1. Networks of two hidden layers, each taught the optimal policy of a gravity and mass."""
    from sklearn.neural_network import MLPRegressor

    def draw(count):
        return log_uniform(rng, [4, 0.5], [14, 2], count)

    def step(task, angle, speed, torque):
        cost = ((angle + np.pi) % (2 * np.pi) - np.pi) ** 2 + 0.1 * speed**2 + 0.001 * torque**2
        speed = np.clip(speed + (1.5 * task[0] * np.sin(angle) + 3 / task[1] * torque) * 0.05, -8, 8)
        return angle + 0.05 * speed, speed, -cost

    def trained(task, seed):
        angle, speed = np.meshgrid(np.linspace(0, 2 * np.pi, 61), np.linspace(-8, 8, 61), indexing="ij")
        torques, values = np.linspace(-2, 2, 5), np.zeros_like(angle)
        after, faster, reward = step(task, angle, speed, torques[:, None, None])
        cells = [after % (2 * np.pi) * 60 / (2 * np.pi), (faster + 8) * 60 / 16]
        for _ in range(150):
            worth = reward + 0.98 * map_coordinates(values, cells, order=1, mode="nearest")
            values = worth.max(0)
        network = MLPRegressor(
            hidden_layer_sizes=(32, 32), learning_rate_init=0.01, max_iter=40, random_state=seed
        )
        with warnings.catch_warnings(action="ignore"):
            return network.fit(observed(angle.ravel(), speed.ravel()), torques[worth.argmax(0)].ravel())

    def observed(angle, speed):
        return np.stack([np.cos(angle), np.sin(angle), speed], axis=-1)

    def act(seen):
        for layer, (weights, biases) in enumerate(layers):
            seen = (np.maximum(seen, 0) if layer else seen) @ weights + biases[:, None]
        return np.clip(seen[..., 0], -2, 2)

    def play(task):
        env = gymnasium.make("Pendulum-v1", g=task[0]).unwrapped
        env.m = task[1]
        starts = [(env.reset(seed=seed), env.state)[1] for seed in rng.integers(2**31, size=60).tolist()]
        (angle, speed), total, seen = np.transpose(starts)[:, None].repeat(len(networks), 1), 0, []
        for _ in range(200):  # all episodes at once, and the last one in Gymnasium too, as a check
            seen.append(observed(angle, speed)[:, 0])
            torque = act(observed(angle, speed))
            env.state = np.array([angle[0, -1], speed[0, -1]])
            angle, speed, reward = step(task, angle, speed, torque)
            assert np.allclose([env.step(torque[0, -1:])[1], env.state[1]], [reward[0, -1], speed[0, -1]])
            total = total + reward
        return total, np.array(seen)

    networks = [trained(task, seed) for seed, task in enumerate(draw(32))]
    layers = [
        (np.array([it.coefs_[k] for it in networks]), np.array([it.intercepts_[k] for it in networks]))
        for k in range(3)
    ]
    return replayable(draw(TASKS), play, act, rng)


def mountain_car(rng: np.random.Generator) -> Played:
    """MountainCar's equations. Policies are the best of a short random search, and most run out of time, at -200."""

    def draw(count):
        return log_uniform(rng, [0.0006, 0.002], [0.0012, 0.003], count)

    def act(weights, place, speed):
        place, speed = (place + 0.5) / 0.6, speed / 0.04
        terms = 1, place, speed, place * speed, place**2
        return np.digitize(sum(weights[:, [k]] * term for k, term in enumerate(terms)), [-0.1, 0.1])

    def play(task, weights, seeds):
        force, gravity = task
        place, seen = np.tile(rng.uniform(-0.6, -0.4, seeds), (len(weights), 1)), []
        speed, total = np.zeros_like(place), 0.0
        for _ in range(200):
            seen.append(np.c_[place[:, 0], speed[:, 0]])
            driving, push = place < 0.5, force * (act(weights, place, speed) - 1)
            speed = np.clip(speed + push - gravity * np.cos(3 * place), -0.07, 0.07)
            place, total = np.maximum(place + driving * speed, -1.2), total - driving
            speed = speed * (place > -1.2)
        return total, np.array(seen)

    searches = [(task, rng.normal(0, [0.3, 1, 1, 1, 1], (6, 5))) for task in draw(48)]
    weights = best_of(play, searches, 2)
    return replayable(
        draw(TASKS), lambda task: play(task, weights, 100), lambda seen: act(weights, *seen.T), rng
    )


def swing_up(rng: np.random.Generator) -> Played:
    """Cart-pole swing-up. Six checkpoints from each of 14 runs of an evolution strategy: few balance the pole."""

    def draw(count):
        return log_uniform(rng, [0.4, 7], [0.9, 14], count)

    def act(weights, seen):
        """One hidden layer of 8 units. ``seen`` is [policies or 1, observations, 6]."""
        layers = weights.reshape(-1, 7, 8).astype(np.float32)
        return np.tanh(np.tanh(seen @ layers[:, :6]) @ layers[:, 6, :, None])[..., 0]

    def play(task, weights, seeds):
        """``task`` is the same for all policies, or has one column for each."""
        length, force = np.float32(task).reshape(2, -1, 1)
        start = rng.normal([0, 0, np.pi, 0], 0.2, (seeds, 4)).astype(np.float32)
        (place, speed, angle, spin), total, seen = start.T[:, None].repeat(len(weights), 1), 0, []
        for _ in range(120):
            cos, sin = np.cos(angle), np.sin(angle)
            observed = np.stack([place, speed / 2, cos, sin, spin / 4, np.ones_like(cos)], -1)
            push = force * act(weights, observed) - speed
            speed, spin = speed + 0.05 * push, spin + 0.05 * ((9.8 * sin - push * cos) / length - 0.1 * spin)
            place, angle = place + 0.05 * speed, angle + 0.05 * spin
            total = total + ((1 + cos) / 2) ** 2 * np.exp(-((place / 3) ** 2))
            seen.append(observed[:, 0])
        return total.astype(float), np.array(seen)

    runs, pairs = 14, 24
    own, rates = draw(runs).repeat(2 * pairs, 0).T, log_uniform(rng, [0.05], [1], runs)
    weights, checkpoints = rng.normal(0, 0.3, (runs, 56)), []
    for generation in range(1, 301):
        noise = rng.normal(size=(runs, pairs, 56))
        noise = np.hstack([noise, -noise])
        scores = play(own, (weights[:, None] + 0.15 * noise).reshape(-1, 56), 2)[0].mean(1).reshape(runs, -1)
        ranks = scores.argsort(1).argsort(1) / (2 * pairs - 1) - 0.5
        weights = weights + 3 * rates * np.mean(ranks[..., None] * noise, axis=1)
        if generation % 50 == 0:
            checkpoints.extend(weights)
    weights = np.array(checkpoints)
    return replayable(
        draw(TASKS), lambda task: play(task, weights, 100), lambda seen: act(weights, seen), rng
    )
