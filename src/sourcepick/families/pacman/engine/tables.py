"""Working out, once for each maze, all that the game would otherwise search for at every step."""

from functools import lru_cache
from itertools import groupby

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from sourcepick.core.runtime.memory import aligned_zeros
from sourcepick.families.pacman.engine import records
from sourcepick.families.pacman.engine.records import HORIZON, LANES, MAX_GHOSTS, NO_PLACE
from sourcepick.families.pacman.maze import Maze, Routes


@lru_cache(maxsize=16)
def build_tables(maze: Maze) -> np.ndarray:
    """One ``records.TABLES`` record."""
    array = aligned_zeros(1, records.TABLES)
    tables, routes = array[0], maze.routes
    # Ghosts move, so the columns of their landmarks hold nothing of use.
    landmarks = [*[maze.exit] * MAX_GHOSTS, *maze.power_pills.tolist(), *maze.junctions.tolist()]
    landmark_of = {node: index for index, node in enumerate(landmarks) if index >= MAX_GHOSTS}
    tables["node_count"], tables["segment_count"] = len(maze.neighbours), len(routes.segments)
    tables["start"], tables["exit"] = maze.start, len(routes.places) - 1
    tables["food"][maze.pills] = records.PILL
    tables["food"][maze.power_pills] = records.POWER_PILL
    tables["nodes"]["landmark"][maze.power_pills] = MAX_GHOSTS + np.arange(len(maze.power_pills))
    _fill_places(tables, routes)
    gates = np.flatnonzero([node in landmark_of or heading is None for node, heading in routes.places])
    _fill_nodes(tables, routes, gates, landmark_of)
    _fill_distances(tables, routes, maze, gates, landmarks)
    for segment in range(len(routes.segments)):
        _fill_legs(tables["legs"][segment], routes, segment, landmark_of)
    nodes = tables["nodes"][: len(maze.neighbours)]
    for stretch, node in enumerate(nodes[np.unique(nodes["where"]["stretch"], return_index=True)[1]]):
        firsts = node["firsts"]["segment"][: node["degree"]].tolist()
        _fill_walks(tables["walks"][stretch], tables["spans"][stretch], routes, firsts)
    return array


def _padded(places: list[int]) -> list[int]:
    return places + [NO_PLACE] * (4 - len(places))


def _fill_places(tables: np.void, routes: Routes) -> None:
    places = tables["places"][: len(routes.places)]
    places["node"] = [node for node, _ in routes.places]
    places["options"] = [len(onward) for onward in routes.onward]
    places["onward"] = [_padded(onward) for onward in routes.onward]
    places["segment"][:-1] = routes.segment_of
    places["offset"][:-1] = [offset + 1 for segment in routes.segments for offset in range(len(segment))]
    places["back"][:-1] = [routes.back(place) for place in range(len(places) - 1)]
    against = places["back"][places["onward"][:, 0]]
    for field in ("segment", "offset"):
        places["against"][field] = places[field][against]
    tables["length"][: len(routes.segments)] = [len(segment) for segment in routes.segments]


def _fill_nodes(tables: np.void, routes: Routes, gates: np.ndarray, landmark_of: dict[int, int]) -> None:
    nodes = tables["nodes"][: len(routes.neighbours)]
    after = [
        [routes.number.get((n, move), NO_PLACE) for move, n in enumerate(row)] for row in routes.neighbours
    ]
    on_node = [[routes.back(place) for place in row if place != NO_PLACE] for row in after]
    nodes["after"] = after
    # Places are numbered segment by segment, and NO_PLACE comes last.
    nodes["moves"] = np.argsort(nodes["after"], axis=1)
    firsts = tables["places"].take(np.sort(nodes["after"], axis=1), mode="clip")
    nodes["firsts"] = firsts[["segment", "offset"]]
    nodes["degree"] = [len(places) for places in on_node]
    nodes["places"] = [_padded(places) for places in on_node]
    # Going on from two of a node's places leads to the two ends of its stretch.
    two = np.array([sorted(places)[:2] for places in on_node])
    onto = gates[np.searchsorted(gates, two)]
    where = nodes["where"]
    on_or_before_gate = 2 * onto[:, 0] + (onto > two)[:, 0]
    where["stretch"] = np.unique(on_or_before_gate, return_inverse=True)[1]
    where["ends"] = [[landmark_of[routes.places[gate][0]] for gate in pair] for pair in onto.tolist()]
    where["to_ends"] = onto - two
    tables["places"]["where"][: len(routes.places)] = where[[node for node, _ in routes.places]]


def _fill_distances(
    tables: np.void, routes: Routes, maze: Maze, gates: np.ndarray, landmarks: list[int]
) -> None:
    count = len(routes.places)
    edges = np.array([(after, place) for place in range(count) for after in routes.onward[place]], np.int32)
    backwards = csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(count, count))
    gate = tables["places"]["gate"][:count] = np.searchsorted(gates, np.arange(count))
    tables["places"]["to_gate"][:count] = np.minimum(gates[gate] - np.arange(count), HORIZON)
    tables["blocks"] = -(-len(landmarks) // LANES)
    for landmark, node in enumerate(landmarks):
        block, lane = divmod(landmark, LANES)
        places = np.flatnonzero(tables["places"]["node"][:count] == node)
        arrival = dijkstra(backwards, indices=places, min_only=True)
        tables["arrival"][block, : len(gates), lane] = np.minimum(arrival[gates], HORIZON)
        tables["distance"][block, : len(landmarks), lane] = dijkstra(maze.graph, indices=[node])[0, landmarks]
    firsts, lasts = ([segment[end] for segment in routes.segments] for end in (0, -1))
    gap = dijkstra(backwards, indices=firsts)[:, lasts].T
    tables["gap"][: len(gap), : len(gap)] = np.minimum(gap, HORIZON)


def _fill_legs(legs: np.ndarray, routes: Routes, first: int, landmark_of: dict[int, int]) -> None:
    ends = {
        walk: sum(len(routes.segments[segment]) for segment in walk)
        for walk in routes.walks((first,), records.ESCAPE_SEGMENTS)
    }
    bits = {walk: 1 << index for index, walk in enumerate(sorted(ends, key=ends.__getitem__))}
    for index, walk in enumerate(bits):
        children = sum(bits.get((*walk, segment), 0) for segment in routes.following(walk[-1]))
        start, junction = ends.get(walk[:-1], 0), landmark_of[routes.end(walk[-1])]
        legs[index] = (walk[-1], start, ends[walk], junction, children)


def _fill_walks(table: np.ndarray, spans: np.ndarray, routes: Routes, firsts: list[int]) -> None:
    walks = [walk for first in firsts for walk in routes.walks((first,), records.HUNT_SEGMENTS)]
    walks.sort(key=lambda walk: (walk[-1], len(walk)))
    table, padding = table[: len(walks)], (len(routes.segments),) * records.HUNT_SEGMENTS
    table["option"] = [firsts.index(walk[0]) for walk in walks]
    table["segments"] = [walk + padding[len(walk) :] for walk in walks]
    index = 0
    for last, group in groupby(walks, key=lambda walk: walk[-1]):
        sizes = [len(walk) for walk in group]
        spans[last] = (
            index,
            index + sum(size <= records.LURE_SEGMENTS for size in sizes),
            index + len(sizes),
        )
        index += len(sizes)
