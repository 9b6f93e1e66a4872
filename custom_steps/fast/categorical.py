"""Drawing a topic from weights of equation 5's form, in float32, a vector of topics at a time.

Topic k is in lane k % WIDTH. The weights are summed lane by lane, and each vector of running sums
is stored, ``stride`` apart. A uniform then picks a lane, and a place in that lane.
"""

from typing import Any

from custom_steps.fast import lanes
from custom_steps.fast.lanes import WIDTH, Row, load
from custom_steps.jit import kernel


@kernel(inline="always")
def weights(n_doc: Row, alpha: Row, n_word: Row, beta: Row, scale: Row, k: int) -> Any:
    """(n_doc + alpha) (n_word + beta) scale, for the vector of topics from k."""
    word = load(n_word, k) * load(scale, k) + load(beta, k) * load(scale, k)
    return (load(n_doc, k) + load(alpha, k)) * word


@kernel(inline="always")
def choose_lane(ends: Row, u: float) -> tuple[int, float]:
    """The lane in which the uniform u falls, and how far into it.

    ``ends`` holds the cumulative sums of the lanes' totals, and ``ends[-1]`` is 0.
    """
    target = u * ends[WIDTH - 1]
    lane = lanes.count_at_most(load(ends, 0), target) & WIDTH - 1
    return lane, target - ends[lane - 1]


@kernel(inline="always")
def bisect(running: Row, stride: int, place: int, half: int, rest: float) -> int:
    """One step along a lane: go on by ``half`` vectors, if their sum is no more than ``rest``."""
    passed = running[place + (half - 1) * stride] <= rest
    return lanes.choose(passed, place + half * stride, place)


@kernel(inline="always")
def topic_at(place: int, stride: int, n_topics: int) -> int:
    """The topic at this place in the running sums. Rounding never gives one out of range."""
    return min(place // stride * WIDTH + place % WIDTH, n_topics - 1)


@kernel(inline="always")
def search(running: Row, vectors: int, n_topics: int, ends: Row, u: float) -> int:
    """The topic at the uniform u, for one token whose running sums are contiguous."""
    lanes.store(ends, 0, lanes.cumsum(load(running, (vectors - 1) * WIDTH)))
    place, rest = choose_lane(ends, u)
    while vectors > 1:
        place = bisect(running, WIDTH, place, vectors // 2, rest)
        vectors -= vectors // 2
    return topic_at(place, WIDTH, n_topics)
