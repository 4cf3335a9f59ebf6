"""Share a plan's intervals out among a limited number of tasks."""

from itertools import pairwise


def pack(count: int, max_tasks: int) -> list[range]:
    """Consecutive ranges of indexes, as even as can be: one index each, while that fits."""
    tasks = min(count, max_tasks)
    cuts = [count * task // tasks for task in range(tasks + 1)] if tasks else []
    return [range(first, stop) for first, stop in pairwise(cuts)]
