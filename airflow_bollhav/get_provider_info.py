"""What Airflow lists about this provider."""

from typing import Any


def get_provider_info() -> dict[str, Any]:
    def part(module: str) -> list[dict[str, Any]]:
        return [{"integration-name": "Bollhav", "python-modules": [f"airflow_bollhav.{module}"]}]

    return {
        "package-name": "airflow-bollhav",
        "name": "Bollhav",
        "description": "Load each time interval of a model exactly once.",
        "hooks": part("hooks"),
        "operators": part("operators"),
        "sensors": part("sensors"),
        "triggers": part("triggers"),
    }
