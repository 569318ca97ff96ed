"""Families for races: controllers with a few gains, each tuned to a plant of its own."""

from itertools import product

import numpy as np
from racing_played import TASKS, Played, best_of, log_uniform, replayable


def point_mass(rng: np.random.Generator) -> Played:
    """Twelve PD controllers, each tuned to a mass, drag and price of force. Episodes differ little."""

    def draw(count):
        return log_uniform(rng, [0.3, 0.05, 0.01], [4, 2, 0.5], count)

    def act(gains, place, speed):
        return np.clip(-gains[:, :1] * place - gains[:, 1:] * speed, -5, 5)

    def play(task, gains, seeds):
        mass, drag, price = task
        place, speed, total, seen = rng.uniform(0.9, 1.1, seeds) * np.ones((len(gains), 1)), 0, 0, []
        for gust in rng.normal(0, 0.5, (60, seeds)):
            force = act(gains, place, speed)
            speed = speed + 0.1 * (force + gust - drag * speed) / mass
            place = place + 0.1 * speed
            total = total - place**2 - price * force**2
            seen.append(np.c_[place[:, 0], speed[:, 0]])
        return total, np.array(seen)

    grid = np.array(list(product(np.geomspace(0.5, 12, 25), np.geomspace(0.1, 10, 25))))
    gains = best_of(play, [(task, grid) for task in draw(12)], 8)
    return replayable(draw(TASKS), lambda task: play(task, gains, 200), lambda seen: act(gains, *seen.T), rng)


def landing(rng: np.random.Generator) -> Played:
    """A rocket follows a descent profile in gusts. It pays for fuel and time, and 100 for a hard landing."""

    def draw(count):
        return log_uniform(rng, [1.5, 0.2, 0.05], [10, 4, 0.6], count)

    def act(rules, height, speed):
        slope, gain, hover = rules.T[:, :, None]
        return np.clip(hover - gain * (speed + 0.5 + slope * np.sqrt(np.abs(height))), 0, 16)

    def play(task, rules, seeds):
        gravity, gusts, fuel = task
        height, speed, total, seen = rng.uniform(8, 12, seeds) * np.ones((len(rules), 1)), 0, 0, []
        for gust in rng.normal(0, gusts, (150, seeds)):
            flying, thrust = height > 0, act(rules, height, speed)
            speed = speed + 0.1 * flying * (thrust - gravity + gust)
            height = height + 0.1 * flying * speed
            total = total - flying * (0.3 + 0.1 * fuel * thrust + 100 * (height <= 0) * (speed < -2))
            seen.append(np.c_[height[:, 0], speed[:, 0]])
        return total, np.array(seen)

    searches = [(task, rng.uniform([0.3, 0.5, 0], [3, 6, 12], (60, 3))) for task in draw(48)]
    rules = best_of(play, searches, 10)
    return replayable(draw(TASKS), lambda task: play(task, rules, 100), lambda seen: act(rules, *seen.T), rng)


def servo(rng: np.random.Generator) -> Played:
    """PID controllers bring a delayed second-order plant to a set point, against a load and through a noisy sensor."""

    def draw(count):
        return log_uniform(rng, [0.5, 0.1, 0.5, 1], [3, 1, 2, 5], count)

    def act(gains, *errors):
        return np.clip(sum(gains[:, [term]] * error for term, error in enumerate(errors)), -4, 4)

    def play(task, gains, seeds):
        frequency, damping, strength, delay = task
        goal, load = rng.uniform(0.5, 1.5, seeds), rng.normal(0, 0.3, seeds)
        place = speed = summed = total = np.zeros((len(gains), seeds))
        coming, seen = [place] * round(delay), []
        for blur in rng.normal(0, 0.05, (100, 2, seeds)):
            errors = goal - place + blur[0], summed, blur[1] - speed
            force, *coming = *coming, act(gains, *errors)
            pull = frequency**2 * (strength * force + load - place) - 2 * damping * frequency * speed
            speed, summed = speed + 0.1 * pull, summed + 0.1 * errors[0]
            place = place + 0.1 * speed
            total = total - np.abs(goal - place) - 0.02 * force**2
            seen.append(np.stack(errors, -1)[:, 0])
        return total, np.array(seen)

    searches = [(task, np.exp(rng.uniform(np.log(0.05), np.log(5), (80, 3)))) for task in draw(36)]
    gains = best_of(play, searches, 4)
    return replayable(draw(TASKS), lambda task: play(task, gains, 200), lambda seen: act(gains, *seen.T), rng)


def arm(rng: np.random.Generator) -> Played:
    """A two-link arm earns 1 if it stops within 8 cm of a goal, else 0. Each policy is calibrated to one arm."""

    def draw(count):
        return rng.uniform([0.44, 0.34, -0.08, 0.3], [0.56, 0.46, 0.08, 1.5], (count, 4))

    def tip(upper, lower, bend, angles):
        return upper * np.exp(1j * angles[0]) + lower * np.exp(1j * (angles.sum(0) + bend))

    def act(rules, shoulder, elbow, *goal):
        """Both joints' speeds, by the transposed Jacobian."""
        upper, lower, bend, gain = rules.T[:, :, None]
        angles = np.array(np.broadcast_arrays(shoulder, elbow))
        levers = np.array([tip(upper, lower, bend, angles), tip(0, lower, bend, angles)])
        return np.clip(gain * np.imag(levers.conj() * (goal[0] + 1j * goal[1] - levers[0])), -3, 3)

    def play(task, rules, seeds):
        *links, motors = task
        goal = tip(*links, rng.uniform([[-0.5], [0.8]], [[1.5], [2.2]], (2, seeds)))
        camera = np.array([goal.real, goal.imag]) + rng.normal(0, 0.025, (2, seeds))
        angles, seen = np.ones((2, len(rules), seeds)) * [[[0.5]], [[1.5]]], []
        for jitter in rng.normal(0, 0.1, (25, 2, 1, seeds)):
            seen.append(np.c_[angles[:, :, 0].T, np.tile(camera[:, 0], (len(rules), 1))])
            angles = angles + 0.1 * motors * (act(rules, *angles, *camera) + jitter)
        return 1.0 * (np.abs(tip(*links, angles) - goal) < 0.08), np.array(seen)

    searches = [(task, np.c_[np.tile(task[:3], (8, 1)), np.geomspace(3, 60, 8)]) for task in draw(30)]
    rules = best_of(play, searches, 20)
    return replayable(
        draw(TASKS),
        lambda task: play(task, rules, 300),
        lambda seen: np.moveaxis(act(rules, *seen.T), 0, -1),
        rng,
    )


def reactor(rng: np.random.Generator) -> Played:
    """A hotter reactor yields more, but a runaway costs several batches. A policy sets the feed and the coolant."""

    def draw(count):
        return log_uniform(rng, [0.9, 1.5, 0.12, 200], [1.1, 2.1, 0.3, 1500], count)

    def act(rules, heat):
        aim, cooling, throttle = rules.T[:, :, None]
        return np.clip([1 - throttle * (heat - aim), 0.5 + cooling * (heat - aim)], 0, 1)

    def play(task, rules, seeds):
        activity, jacket, upsets, damage = task
        heat, running, total, seen = np.zeros((len(rules), seeds)), True, 0, []
        for upset in upsets * rng.standard_t(4, (60, seeds)):
            seen.append(heat[:, 0])
            feed, coolant = act(rules, heat)
            made = activity * (0.5 + 0.5 * feed) * np.exp(heat)
            heat = heat + 0.1 * (made - jacket * (0.3 + coolant) * (1 + heat)) + 0.5 * upset
            runaway = running & (heat > 2.5)
            total = total + running * (made - 0.3 * coolant) - damage * runaway
            running = running & ~runaway
            heat = heat * running
        return total, np.array(seen)

    searches = [(task, rng.uniform([0, 1, 0.5], [1.6, 4, 3], (12, 3))) for task in draw(32)]
    rules = best_of(play, searches, 10)
    return replayable(
        draw(TASKS),
        lambda task: play(task, rules, 1000),
        lambda seen: np.moveaxis(act(rules, seen), 0, -1),
        rng,
    )
