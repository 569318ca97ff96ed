"""Small control problems, simulated for many policies and tasks at once, so that a whole transfer matrix is cheap.

A family maps a policy's few numbers ``w`` and a task's parameters to returns, broadcasting over both. Each source is
trained by a short cross-entropy search, so its quality has luck in it, as a learner's has.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sourcepick.study.spec.ranges import Range, drawn_tasks

EPISODES = 8


def point_mass(w, rng, mass, wind):
    """Bring a mass to rest at 0 in a steady wind, with a linear controller."""
    x, v, total = rng.uniform(-1, 1, EPISODES), 0, 0
    for _ in range(40):
        force = np.clip(-4 * w[0] * x - 2 * w[1] * v + w[2], -3, 3)
        v = v + 0.1 * (force + wind) / mass
        x = np.clip(x + 0.1 * v, -2, 2)
        total = total - np.abs(x) - 0.02 * force**2
    return total


def inventory(w, rng, demand, shortage_cost, order_cost):
    """Order up to one level whenever the stock falls below another."""
    stock, total = 0, 0
    for _ in range(30):
        ordering = stock < 6 * np.exp(w[0])
        stock = np.where(ordering, 6 * (np.exp(w[0]) + np.exp(w[1])), stock) - demand * rng.gamma(
            4, 0.25, EPISODES
        )
        total = total - order_cost * ordering - np.maximum(stock, -shortage_cost * stock)
        stock = np.maximum(stock, 0)
    return total


def throwing(w, rng, distance):
    """One throw at a mark. Nothing but the distance matters, so even spacing is as good as can be."""
    return np.exp(-((w[0] + rng.normal(0, 0.1, EPISODES) - distance) ** 2))


def steering(w, rng, twist, gain, jitter):
    """Reach a goal in the plane with motors that are turned by an angle. The jitter hardly matters."""
    place, total = np.exp(2j * np.pi * rng.random(EPISODES)), 0
    for _ in range(15):
        push = -(w[0] + 1j * w[1]) * place
        push = push / np.maximum(np.abs(push), 1) + jitter * rng.normal(size=EPISODES)
        place = place + 0.3 * gain * np.exp(1j * twist) * push
        total = total - np.minimum(np.abs(place), 1.5)
    return total


def fishery(w, rng, growth, capacity):
    """Take a share of the stock above a reserve. Too much ends the fishery, and too little costs little."""
    stock, total = 0.5 * capacity, 0
    for _ in range(40):
        catch = np.maximum(stock - np.exp(w[0]), 0) / (1 + np.exp(-w[1]))
        stock = (stock - catch) * (stock - catch > 0.15 * capacity)
        stock = stock * np.exp(growth * (1 - stock / capacity) + rng.normal(0, 0.1, EPISODES))
        total = total + catch / capacity
    return total


def heating(w, rng, leak, power, lag, outside):
    """Hold a room at 0 with a heater that answers late."""
    warmth, heater, total = rng.normal(0, 1, EPISODES), 0, 0
    for _ in range(40):
        heater = heater + (np.clip(0.4 + 0.3 * w[0] - 0.3 * w[1] * warmth, 0, 1) - heater) / lag
        warmth = warmth + power * heater + leak * (outside - warmth)
        total = total - warmth**2
    return total


def bidding(w, rng, worth, rivals, spread):
    """Bid a share of what each lot seems to be worth, in first-price auctions."""
    total = 0
    for _ in range(20):
        sign = rng.lognormal(0, 0.3, EPISODES)
        bid = np.exp(0.7 * w[0]) * sign ** (1 + 0.5 * w[1])
        total = total + (worth * sign - bid) * (bid > rivals * np.exp(spread * rng.normal(size=EPISODES)))
    return total


def dosing(w, rng, clearance, sensitivity, assay_noise):
    """Keep a drug's effect within its window, from noisy readings of the concentration."""
    level, total = 0, 0
    for _ in range(30):
        reading = level * np.exp(assay_noise * rng.normal(size=EPISODES))
        level = (1 - clearance) * level + np.maximum(0.5 * np.exp(w[0]) - (0.3 + 0.2 * w[1]) * reading, 0)
        total = total + np.exp(-(np.log(sensitivity * level + 1e-9) ** 2) / 0.2)
    return total


def balancing(w, rng, length, torque, friction):
    """Keep a pole up, with a motor that acts a step late. The return is the steps survived, at most 60."""
    angle, spin, push, up, total = rng.normal(0, 0.1, EPISODES), 0, 0, True, 0
    for _ in range(60):
        spin = spin + 0.05 * (
            (10 * np.sin(angle) + torque * push) / length - friction * spin + rng.normal(0, 2, EPISODES)
        )
        push = np.clip(-np.exp(w[0]) * 2 * angle - np.exp(w[1]) * 0.3 * spin, -1, 1)
        angle = angle + 0.05 * spin
        up = up & (np.abs(angle) < 0.3)
        total = total + up
    return total


def braking(w, rng, speed, grip, delay):
    """Stop a cart just short of a wall. Stopping early costs a little, and hitting it costs much."""
    gap, total = 6 + rng.uniform(0, 2, EPISODES), 0
    for _ in range(60):
        wanted = np.exp(0.6 * w[0]) * np.sqrt(2 * np.maximum(gap - np.exp(w[1] - 1), 0))
        slowing = grip * np.clip(3 * (speed - wanted), -0.3, 1)
        speed = np.maximum(speed - 0.1 * slowing, 0)
        gap = gap - 0.1 * speed
        total = np.where(gap < delay * speed, -10, total)
    return total - np.abs(gap).clip(0, 5) - speed


def gripping(w, rng, weight, strength, slickness):
    """Lift ten parts, each gripped so that it neither slips nor breaks. Every task has parts of its own."""
    total, shape = 0, (len(weight), EPISODES)
    for _ in range(10):
        size = rng.lognormal(0, 0.25, shape)
        force = np.exp(w[0]) * size ** (0.5 + 0.5 * w[1])
        holds = force > weight * size * (1 + slickness * rng.random(shape))
        total = total + (holds & (force < strength * weight * np.sqrt(size)))
    return total


def staffing(w, rng, arrivals, wage, patience):
    """Open counters in step with the queue. They open a step late, and each task has customers of its own."""
    queue, counters, total = 0, 0, 0
    for _ in range(30):
        queue = np.maximum(queue + rng.poisson(arrivals, (len(arrivals), EPISODES)) - counters, 0)
        total = total - (wage * counters + queue + 5 * queue / patience) / arrivals
        queue = queue * (1 - 1 / patience)
        counters = np.round(4 * np.exp(w[0]) + queue / (1 + np.exp(-w[1])))
    return total


@dataclass(frozen=True)
class Family:
    simulate: object
    weights: int
    ranges: dict

    def tasks(self, count, seed):
        ranges = {
            key: Range(low=low, high=high, log=low > 0 and high > 5 * low)
            for key, (low, high) in self.ranges.items()
        }
        return pd.DataFrame(drawn_tasks(ranges, count, seed))

    def returns(self, policies, tasks, rng):
        """[policies, tasks], from ``policies`` [weights, policies, tasks or 1]."""
        parameters = {key: values.to_numpy()[:, None] for key, values in tasks.items()}
        return self.simulate(policies[..., None], rng, **parameters).mean(-1)

    def train(self, tasks, rng):
        """[weights, tasks, 1]: a policy for each task."""
        mean, spread = np.zeros((self.weights, 1, len(tasks))), 1.0
        for _ in range(6):
            tried = mean + spread * rng.standard_normal((self.weights, 20, len(tasks)))
            elite = np.take_along_axis(
                tried, np.argsort(-self.returns(tried, tasks, rng), axis=0)[None, :5], 1
            )
            mean, spread = elite.mean(1, keepdims=True), elite.std(1, keepdims=True) + 0.1
        return mean.transpose(0, 2, 1)

    def study(self, count, unseen, seed):
        """``count + unseen`` tasks, and the returns [count, count + unseen] of the first ``count`` tasks' policies."""
        rng, tasks = np.random.default_rng(seed), self.tasks(count + unseen, seed)
        matrix = self.returns(self.train(tasks[:count], rng), tasks, rng)
        return tasks.rename_axis("task").reset_index(), matrix


DEVELOPED_ON = {
    "point mass": Family(point_mass, 3, {"mass": (0.25, 4.0), "wind": (-1.5, 1.5)}),
    "inventory": Family(
        inventory, 2, {"demand": (1.0, 20.0), "shortage_cost": (2.0, 20.0), "order_cost": (0.0, 30.0)}
    ),
    "throwing": Family(throwing, 1, {"distance": (-2.5, 2.5)}),
    "steering": Family(steering, 2, {"twist": (-2.5, 2.5), "gain": (0.5, 3.0), "jitter": (0.0, 0.2)}),
    "fishery": Family(fishery, 2, {"growth": (0.1, 1.0), "capacity": (0.5, 8.0)}),
    "heating": Family(
        heating, 2, {"leak": (0.05, 0.2), "power": (1.5, 5.0), "lag": (1.0, 4.0), "outside": (-8.0, -2.0)}
    ),
}
SET_ASIDE = {
    "bidding": Family(bidding, 2, {"worth": (1.0, 4.0), "rivals": (0.3, 2.0), "spread": (0.1, 0.4)}),
    "dosing": Family(
        dosing, 2, {"clearance": (0.05, 0.6), "sensitivity": (0.4, 3.0), "assay_noise": (0.0, 0.3)}
    ),
    "balancing": Family(balancing, 2, {"length": (0.2, 2.0), "torque": (4.0, 40.0), "friction": (0.0, 1.0)}),
}
SET_ASIDE_FROM_ROUTING = {
    "braking": Family(braking, 2, {"speed": (0.5, 2.5), "grip": (0.5, 4.0), "delay": (0.0, 0.4)}),
    "gripping": Family(gripping, 2, {"weight": (0.2, 3.0), "strength": (2.0, 6.0), "slickness": (0.0, 1.0)}),
    "staffing": Family(staffing, 2, {"arrivals": (1.0, 20.0), "wage": (0.5, 4.0), "patience": (2.0, 12.0)}),
}
