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
        "config": {
            "bollhav": {
                "description": "The coverage page.",
                "options": {
                    "state_connections": {
                        "description": "Connections, separated by commas, whose models the "
                        "coverage page shows although no DAG holds them. Write connection:schema "
                        "for a state schema other than z_bollhav.",
                        "version_added": "0.1.0",
                        "type": "string",
                        "example": "legacy_warehouse",
                        "default": "",
                    }
                },
            }
        },
    }
