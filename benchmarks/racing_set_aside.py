"""Families for races that no default was tuned on."""

import sys
from importlib.util import find_spec
from itertools import pairwise

import gymnasium
import numpy as np
from racing_played import OBSERVATIONS, TASKS, Played, best_of, log_uniform, replayable


def acrobot(rng: np.random.Generator) -> Played:
    """Acrobot-v1, cut off at 250 steps. Three checkpoints from each of eight runs of Stable-Baselines3's PPO or A2C."""
    from stable_baselines3 import A2C, PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    def draw(count):
        return log_uniform(rng, [0.5, 0.5, 0.6], [1.6, 1.6, 1.5], count)

    def make(task):
        env = gymnasium.make("Acrobot-v1")
        env.unwrapped.LINK_MASS_1, env.unwrapped.LINK_MASS_2, env.unwrapped.LINK_LENGTH_1 = task
        return env

    def step(env, state, action):
        """Gymnasium's equations and Runge-Kutta step, for many episodes at once."""
        slopes = [0]
        for ahead in (0, 0.5, 0.5, 1):
            slopes.append(np.array(env._dsdt([*(state + ahead * env.dt * slopes[-1]), action - 1.0])[:4]))
        state = state + env.dt / 6 * (slopes[1] + 2 * slopes[2] + 2 * slopes[3] + slopes[4])
        fastest = np.array([[env.MAX_VEL_1], [env.MAX_VEL_2]])
        return np.r_[state[:2], np.clip(state[2:], -fastest, fastest)]

    def observed(state):
        return np.c_[np.cos(state[0]), np.sin(state[0]), np.cos(state[1]), np.sin(state[1]), state[2:].T]

    def act(network, seen):
        return network.predict(seen, deterministic=True)[0]

    def play(network):
        """Returns [tasks, seeds], and the first seed's observations [steps, tasks, 6], NaN once it has ended."""
        state, total, seen = starts.copy(), np.zeros(TASKS * seeds), []
        going = np.arange(TASKS * seeds)
        while len(going) and len(seen) < 250:
            seen.append(np.where(np.isin(first, going)[:, None], observed(state[:, first]), np.nan))
            env = make(tasks[going // seeds].T).unwrapped
            state[:, going] = step(env, state[:, going], act(network, observed(state[:, going])))
            going = going[-np.cos(state[0, going]) - np.cos(state[:2, going].sum(0)) <= 1]
            total[going] -= 1
        return total.reshape(TASKS, seeds), np.array(seen)

    def check(task, state):
        env = make(task).unwrapped
        env.state = state[:, 0]
        assert np.allclose(env.step(2)[0], observed(step(env, state, np.array([2]))), atol=1e-5)

    networks = []
    for seed, task in enumerate(draw(8)):
        envs = VecNormalize(make_vec_env(make, 8, seed, env_kwargs={"task": task}), norm_obs=False)
        if seed % 3:
            model = PPO("MlpPolicy", envs, 1e-3, n_steps=256, batch_size=256, seed=seed, device="cpu")
        else:
            model = A2C("MlpPolicy", envs, seed=seed, device="cpu")
        for _ in range(3):
            networks.append(model.policy_class(envs.observation_space, envs.action_space, model.lr_schedule))
            networks[-1].load_state_dict(model.learn(12288, reset_num_timesteps=False).policy.state_dict())

    tasks, seeds = draw(TASKS), 200
    starts, first = rng.uniform(-0.1, 0.1, (4, TASKS * seeds)), np.arange(TASKS) * seeds
    check(tasks[0], 20 * starts[:, :1])
    returns, visited = zip(*map(play, networks), strict=True)
    actions = []
    for task in range(TASKS):
        seen = np.concatenate([visited[it][:, task] for it in rng.choice(len(networks), 3, replace=False)])
        seen = rng.choice(seen[~np.isnan(seen[:, 0])], OBSERVATIONS)
        actions.append([act(network, seen) for network in networks])
    return Played(np.stack(returns, 1), np.array(actions), tasks)


def heating(rng: np.random.Generator) -> Played:
    """A house pays for heat, more in the evening, and for discomfort by day. Twelve thermostats, little noise."""

    def draw(count):
        return log_uniform(rng, [0.03, 1.2, 0.3, 1], [0.1, 4, 3, 6], count)

    def act(rules, warmth, hour):
        aim, setback, early, stored, gain = rules.T[:, :, None]
        wanted = aim - setback * ((hour < 7 - early) | (hour >= 22)) + stored * ((hour >= 14) & (hour < 17))
        return np.clip(gain * (wanted - warmth), 0, 1)

    def play(task, rules, seeds):
        leak, power, price, peak = task
        warmth, total, seen = rng.normal(19, 0.2, seeds) * np.ones((len(rules), 1)), 0, []
        weather = rng.normal(6, 0.8, seeds)
        for hour in np.arange(0, 48, 0.5) % 24:
            seen.append(np.c_[warmth[:, 0], np.full(len(rules), hour)])
            heat, outside = power * act(rules, warmth, hour), weather - 4 * np.cos((hour - 3) * np.pi / 12)
            warmth = warmth + 0.5 * (heat - leak * (warmth - outside)) + rng.normal(0, 0.1, seeds)
            total = total - price * heat * (peak if 17 <= hour < 20 else 1) / 2
            total = total - (7 <= hour < 22) * (warmth - 21) ** 2 / 2
        return total, np.array(seen)

    low, high = [19, 0, 0, 0, 0.3], [23, 8, 7, 2.5, 2]
    rules = best_of(play, [(task, rng.uniform(low, high, (200, 5))) for task in draw(12)], 4)
    return replayable(draw(TASKS), lambda task: play(task, rules, 200), lambda seen: act(rules, *seen.T), rng)


def cliff(rng: np.random.Generator) -> Played:
    """Slippery cliff walking: -1 a step, far more for a fall. Forty Q-learning agents, many on the same path."""
    height, width, agents = 5, 10, np.arange(40)
    cells = np.indices((height, width)).reshape(2, -1).T
    moves = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
    after, goal = np.clip(cells[:, None] + moves, 0, [height - 1, width - 1]) @ [width, 1], width - 1

    def draw(count):
        return log_uniform(rng, [0.01, 10], [0.4, 100], count)

    def step(task, cell, action, count):
        slip, fall = task
        cell = after[cell, np.where(rng.random(count) < slip, rng.integers(4, size=count), action)]
        fell = (cell > 0) & (cell < goal)
        return cell * ~fell, -1 - np.round(fall) * fell

    def play(task):
        cell, total, seen = np.zeros((len(agents), 2000), int), 0, []
        for _ in range(60):
            walking = cell != goal
            seen.append(np.where(walking, cell, np.nan)[:, 0])
            reached, reward = step(task, cell, np.take_along_axis(tables, cell, 1), 2000)
            cell, total = np.where(walking, reached, goal), total + walking * reward
        return total, np.array(seen)

    own, cell = draw(len(agents)).T, np.zeros_like(agents)
    values, visits = np.zeros((2, len(agents), len(cells), 4))
    for _ in range(40_000):
        exploring = rng.random(len(agents)) < 0.3
        action = np.where(exploring, rng.integers(4, size=len(agents)), values[agents, cell].argmax(1))
        reached, reward = step(own, cell, action, len(agents))
        target = reward + values[agents, reached].max(1)
        tried = agents, cell, action
        visits[tried] += 1
        values[tried] += (target - values[tried]) / visits[tried] ** 0.7
        cell = reached * (reached != goal)
    tables = values.argmax(2)
    return replayable(draw(TASKS), play, lambda seen: tables[:, seen.astype(int)], rng)


def snake(rng: np.random.Generator) -> Played:
    """A five-link snake robot with weak and bent joints crawls east. A hundred open-loop gaits, each for one robot.

    It moves so as to lose least to friction, which is greater across a link than along it. A task is that ratio,
    the joints' strengths and their bends. The bends are not among the attributes.
    """

    def draw(count):
        weakened = 1 - (rng.random((count, 4)) < 0.3) * rng.uniform(0.4, 1, (count, 4))
        return np.c_[log_uniform(rng, [2], [12], count), weakened, rng.normal(0, 0.05, (count, 4))]

    def act(gaits, phase):
        """[gaits, phases, joints]"""
        swing, lag, turn, start = gaits[:, None, :4], *gaits.T[4:, :, None, None]
        return swing * np.sin(phase[:, None] + start - lag * np.arange(4)) + turn

    def pose(joints):
        """Each link's heading and centre, about their means."""
        headings = np.insert(joints, 0, 0, -1).cumsum(-1)
        headings = headings - headings.mean(-1, keepdims=True)
        centres = np.exp(1j * headings).cumsum(-1) - np.exp(1j * headings) / 2
        return headings, centres - centres.mean(-1, keepdims=True)

    def stride(before, then, grip):
        """How far the body goes forward, sideways and round between two poses, by least squares on the links' slips."""
        headings, centres = (before[0] + then[0]) / 2, (before[1] + then[1]) / 2
        slides = np.stack(np.broadcast_arrays(1, 1j, 1j * centres, then[1] - before[1]), -1)
        slides = slides * np.exp(-1j * headings)[..., None]
        spins = np.stack(np.broadcast_arrays(0, 0, 1, then[0] - before[0]), -1) / np.sqrt(12)
        slips = np.concatenate([slides.real, np.sqrt(grip) * slides.imag, np.sqrt(grip) * spins], -2)
        losses = slips.swapaxes(-1, -2) @ slips
        return np.moveaxis(np.linalg.solve(losses[..., :3, :3], -losses[..., :3, 3:])[..., 0], -1, 0)

    def play(task, gaits, seeds):
        grip = task[0] * rng.lognormal(0, 0.3, (seeds, 5, 1))
        bends, phases = task[5:] + rng.normal(0, 0.05, (seeds, 4)), np.linspace(0, 2 * np.pi, 13)
        poses = [pose(task[1:5] * act(gaits, phase) + bends) for phase in phases[:, None]]
        strides = [stride(before, then, grip) for before, then in pairwise(poses)]
        heading, total = rng.normal(0, 0.1, seeds), 0
        for forward, sideways, turn in 5 * strides:
            total = total + np.real((forward + 1j * sideways) * np.exp(1j * (heading + turn / 2)))
            heading = heading + turn
        return total, np.tile(phases[:-1, None], len(gaits))

    low, high = [0.2] * 4 + [-2.2, -0.1, 0], [1.3] * 4 + [-0.4, 0.1, 2 * np.pi]
    gaits = best_of(play, [(task, rng.uniform(low, high, (30, 7))) for task in draw(100)], 3)
    played = replayable(draw(TASKS), lambda task: play(task, gaits, 100), lambda seen: act(gaits, seen), rng)
    return played._replace(attributes=played.attributes[:, :5])


SET_ASIDE = {"Acrobot": acrobot, "heating": heating, "cliff": cliff, "snake": snake}
if not find_spec("stable_baselines3"):
    del SET_ASIDE["Acrobot"]
    print("Skipped the Acrobot family, which needs Stable-Baselines3.", file=sys.stderr)
