"""One model's inputs, as data and as a drawing."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from airflow_bollhav.core.model import Model


def describe(model: "Model") -> dict[str, Any]:
    """A source with no type is left out, and makes the inputs unknown."""
    return {
        "model": model.target.full_name,
        "kind": model.temporality.value,
        "upstream": [
            {"name": source.name, "kind": str(source.contract)} for source in model.gated_upstreams
        ],
        "sources": [
            {"name": source.name, "kind": source.kind}
            for source in model.upstream
            if source.type and not source.gated
        ],
        "inputs_known": bool(model.upstream) and all(source.type for source in model.upstream),
    }


def draw(model: "Model") -> str:
    facts = describe(model)
    groups = [
        [group, *_branches([[f"{each['name']} ({each['kind']})"] for each in facts[group]])]
        for group in ("upstream", "sources")
        if facts[group]
    ]
    root = f"{facts['model']} ({facts['kind']})"
    return "\n".join([root, *_branches(groups or [["inputs unknown"]])])


def _branches(children: Sequence[Sequence[str]]) -> Iterator[str]:
    for place, (first, *rest) in enumerate(children, start=1):
        joint, indent = ("└─ ", "   ") if place == len(children) else ("├─ ", "│  ")
        yield joint + first
        yield from (indent + line for line in rest)
