"""Drawing a topic from weights of equation 5's form, 16 topics at a time, in float32."""

from typing import Any

from custom_steps.kernels import lanes
from custom_steps.kernels.jit import kernel
from custom_steps.kernels.lanes import WIDTH, Row, load


@kernel(inline="always")
def accumulate(
    n_doc: Row,
    alpha: Row,
    n_word: Row,
    beta: Row,
    scale: Row,
    skip: int,
    running: Row,
    vectors: int,
) -> Any:
    """Sum (n_doc + alpha) (n_word + beta) scale lane by lane, but for topic ``skip``."""
    sums, topics = lanes.splat(0), lanes.arange()
    for vector in range(vectors):
        k = vector * WIDTH
        document = load(n_doc, k) + load(alpha, k)
        word = (load(n_word, k) + load(beta, k)) * load(scale, k)
        sums = sums + document * lanes.zero_where_equal(word, topics, lanes.splat(skip))
        topics = topics + lanes.splat(WIDTH)
        lanes.store(running, k, sums)
    return sums


@kernel(inline="always")
def search(
    sums: Any, running: Row, vectors: int, n_topics: int, extra: float, other: int, u: float
) -> tuple[int, float]:
    """Invert the accumulated weights at the uniform u, with ``extra`` weight for topic ``other``.

    Returns the topic and the total weight. Rounding never gives a topic out of range.
    """
    ends = lanes.cumsum(sums)
    total = lanes.get(ends, WIDTH - 1) + extra
    passed = lanes.count_at_most(ends, u * total)
    k = passed % WIDTH
    rest = u * total - lanes.get(ends - sums, k)
    left = vectors  # bisect the lane's running sums
    while left > 1:
        half = left // 2
        k = lanes.choose(running[k + (half - 1) * WIDTH] <= rest, k + half * WIDTH, k)
        left -= half
    return lanes.choose(passed < WIDTH, min(k, n_topics - 1), other), total
