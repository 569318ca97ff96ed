"""The compiled steps of M5P: grow, fit and prune, smooth, predict.

A tree is an array of nodes in which children follow their parent. A linear model is a row of coefficients
that ends with the intercept. Plain loops, not array expressions, keep compilation short.
"""

import numpy as np
from numba import njit

LEAF = -1
NODE = np.dtype(
    [
        ("start", np.int64),  # the node's rows are order[start:stop]
        ("stop", np.int64),
        ("feature", np.int64),  # or LEAF
        ("threshold", np.float64),
        ("left", np.int64),  # the right child comes next
    ]
)


def grow(features: np.ndarray, values: np.ndarray, order: np.ndarray, min_split: int) -> np.ndarray:
    """The unpruned tree. ``order`` [features, rows] sorts the rows by each feature, and is regrouped by node."""
    tree = np.zeros(2 * len(values), NODE)
    columns = np.ascontiguousarray(features.T)
    size = _grow(tree, columns, values - values.mean(), order, min_split, 0.05 * values.std())
    return tree[:size].copy()


@njit(cache=True)
def _grow(
    tree: np.ndarray, columns: np.ndarray, values: np.ndarray, order: np.ndarray, min_split: int, calm: float
) -> int:
    tree[0].stop = len(values)
    spare = np.empty(len(values), np.int64)
    size, number = 1, 0
    while number < size:
        node = tree[number]
        number += 1
        rows = order[:, node.start : node.stop]
        node.feature = LEAF
        if node.stop - node.start >= min_split:
            node.feature, node.threshold = _best_split(columns, values, rows, calm)
        if node.feature != LEAF:
            middle = node.start + _partition(rows, columns[node.feature], node.threshold, spare)
            node.left = size
            tree[size].start, tree[size].stop = node.start, middle
            tree[size + 1].start, tree[size + 1].stop = middle, node.stop
            size += 2
    return size


@njit(cache=True)
def _deviation(count: int, total: float, squares: float) -> float:
    """The standard deviation times the count."""
    return np.sqrt(max(count * squares - total * total, 0.0))


@njit(cache=True)
def _best_split(columns: np.ndarray, values: np.ndarray, rows: np.ndarray, calm: float) -> tuple[int, float]:
    count, total, squares = rows.shape[1], 0.0, 0.0
    for row in rows[0]:
        total += values[row]
        squares += values[row] ** 2
    least, best, threshold = _deviation(count, total, squares), LEAF, 0.0
    if least <= calm * count:
        return best, threshold
    for feature in range(len(columns)):
        left_total, left_squares = 0.0, 0.0
        for left in range(1, count - 1):
            row = rows[feature, left - 1]
            left_total += values[row]
            left_squares += values[row] ** 2
            below, above = columns[feature, row], columns[feature, rows[feature, left]]
            if below < above and left > 1:  # a single row has no deviation, and would always look best
                deviation = _deviation(left, left_total, left_squares)
                deviation += _deviation(count - left, total - left_total, squares - left_squares)
                if deviation < least:
                    middle = (below + above) / 2
                    least, best, threshold = deviation, feature, middle if middle < above else below
    return best, threshold


@njit(cache=True)
def _partition(rows: np.ndarray, column: np.ndarray, threshold: float, spare: np.ndarray) -> int:
    """Moves the rows that go left to the front of each sorted list, and returns their number."""
    left = 0
    for feature in range(len(rows)):
        left = right = 0
        for place in range(rows.shape[1]):
            row = rows[feature, place]
            rows[feature, left] = spare[right] = row
            goes_left = column[row] <= threshold
            left += goes_left
            right += 1 - goes_left
        for place in range(right):
            rows[feature, left + place] = spare[place]
    return left


@njit(cache=True)
def fit_models(
    tree: np.ndarray, features: np.ndarray, values: np.ndarray, order: np.ndarray, prune: bool
) -> np.ndarray:
    """Each node's linear model, on the features tested below it. Pruned nodes become leaves."""
    width = features.shape[1]
    models = np.zeros((len(tree), width + 1))
    tested = np.zeros((len(tree), width), np.bool_)
    squared_error, parameters = np.zeros(len(tree)), np.zeros(len(tree))
    for number in range(len(tree) - 1, -1, -1):
        node = tree[number]
        left, right, count = node.left, node.left + 1, node.stop - node.start
        if node.feature != LEAF:
            for feature in range(width):
                below = tested[left, feature] or tested[right, feature]
                tested[number, feature] = below or feature == node.feature
        own = fit_linear(features, values, order[node.start : node.stop], tested[number], models[number])
        if node.feature != LEAF:
            subtree = squared_error[left] + squared_error[right], parameters[left] + parameters[right] + 1
            if prune and expected_error(count, *own) <= expected_error(count, *subtree):
                node.feature = LEAF
            else:
                own = subtree
        squared_error[number], parameters[number] = own
    return models


@njit(cache=True)
def expected_error(count: int, squared_error: float, parameters: float) -> float:
    """The training error, raised to allow for the parameters that were fitted to it."""
    factor = (count + 2 * parameters) / (count - parameters) if count > parameters else 10.0
    return factor * np.sqrt(max(squared_error, 0.0) / count)


@njit(cache=True)
def fit_linear(
    features: np.ndarray, values: np.ndarray, rows: np.ndarray, allowed: np.ndarray, model: np.ndarray
) -> tuple[float, float]:
    """Least squares into ``model``, dropping terms while Akaike's criterion falls.

    Returns the sum of squared errors and the number of parameters.
    """
    terms = [feature for feature in range(len(allowed)) if allowed[feature]]
    last, count = len(terms), len(rows)
    means, products = _moments(features, values, rows, terms)
    own = [products[term, term] for term in range(last + 1)]
    used, parameters = np.zeros(last, np.bool_), 1
    for term in range(last):
        # Judged against the column's own size, so that columns of size 1/ε do no harm.
        if (
            products[term, term] > 1e-8 * own[term] + 1e-20 * count * means[term] ** 2
            and parameters < count - 1
        ):
            _sweep(products, term)
            used[term] = True
            parameters += 1
    noise = max(products[last, last], 1e-12 * own[last]) / max(count - parameters, 1)
    while True:
        weakest, least = -1, 2 * noise
        for term in range(last):
            cost = products[term, last] ** 2 / products[term, term] if used[term] else np.inf
            if cost < least:
                weakest, least = term, cost
        if weakest < 0:
            break
        _sweep(products, weakest)
        used[weakest] = False
        parameters -= 1
    model[-1] = means[last]
    for term in range(last):
        if used[term]:
            model[terms[term]] = products[term, last]
            model[-1] -= products[term, last] * means[term]
    return products[last, last], float(parameters)


@njit(cache=True)
def _moments(
    features: np.ndarray, values: np.ndarray, rows: np.ndarray, terms: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Means and centred cross products of the terms, followed by the value, by Welford's method."""
    size = len(terms) + 1
    means, products, gaps = np.zeros(size), np.zeros((size, size)), np.zeros(size)
    for seen in range(len(rows)):
        share = 1 / (seen + 1)
        for i in range(size):
            gaps[i] = (features[rows[seen], terms[i]] if i < size - 1 else values[rows[seen]]) - means[i]
            means[i] += share * gaps[i]
        for i in range(size):
            weighted = (1 - share) * gaps[i]
            for j in range(size):
                products[i, j] += weighted * gaps[j]
    return means, products


@njit(cache=True)
def _sweep(products: np.ndarray, term: int) -> None:
    """Goodnight's sweep operator, which puts a term into the regression or takes it out again."""
    size, pivot = len(products), products[term, term]
    for j in range(size):
        products[term, j] /= pivot
    for i in range(size):
        if i != term:
            factor = products[i, term]
            for j in range(size):
                products[i, j] -= factor * products[term, j]
            products[i, term] = -factor / pivot
    products[term, term] = 1 / pivot


def smooth(tree: np.ndarray, models: np.ndarray, strength: float) -> int:
    """Blends each leaf's ancestors into its model, and returns the number of leaves."""
    sizes = (tree["stop"] - tree["start"])[:, None]
    nodes, inherited, share = np.zeros(1, int), np.zeros_like(models[:1]), np.ones((1, 1))
    leaves = 0
    while len(nodes):
        leaf = tree["feature"][nodes] == LEAF
        models[nodes[leaf]] = inherited[leaf] + share[leaf] * models[nodes[leaf]]
        leaves += int(leaf.sum())
        places = np.flatnonzero(~leaf).repeat(2)
        parents = nodes[places]
        nodes = tree["left"][parents] + np.arange(len(parents)) % 2
        kept = sizes[nodes] / (sizes[nodes] + strength)
        inherited = inherited[places] + share[places] * (1 - kept) * models[parents]
        share = share[places] * kept
    return leaves


def predict(tree: np.ndarray, models: np.ndarray, features: np.ndarray) -> np.ndarray:
    at = np.zeros(len(features), int)
    rows = np.arange(len(features))
    while len(rows := rows[tree["feature"][at[rows]] != LEAF]):
        nodes = tree[at[rows]]
        at[rows] = nodes["left"] + (features[rows, nodes["feature"]] > nodes["threshold"])
    return np.einsum("ij,ij->i", models[at, :-1], features) + models[at, -1]
