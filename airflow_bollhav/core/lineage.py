"""One model's inputs, as data and as a drawing."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from airflow_bollhav.core.model import Model


def describe(model: "Model") -> dict[str, Any]:
    return {
        "model": model.target.full_name,
        "kind": model.temporality.value,
        "upstream": [
            {"name": source.name, "kind": str(source.contract)} for source in model.gated_upstreams
        ],
        "sources": [
            {"name": source.name, "kind": source.kind}
            for source in model.upstream
            if not source.gated
        ],
        "inputs_known": bool(model.upstream),
    }


def draw(model: "Model") -> str:
    lines = [f"{model.target.full_name} ({model.temporality})"]
    for source in model.upstream:
        branch = "└─" if source is model.upstream[-1] else "├─"
        lines.append(f"{branch} {source.name} ({source.contract or source.kind})")
    return "\n".join(lines)
