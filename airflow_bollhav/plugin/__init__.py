"""The coverage page in Airflow's UI.

Every Airflow process imports this module, each task included, so it loads next to nothing.
"""

from collections.abc import MutableMapping
from importlib import import_module
from typing import Any
from urllib.parse import quote

from airflow.plugins_manager import AirflowPlugin


class _AppOnFirstRequest:
    async def __call__(self, scope: MutableMapping[str, Any], receive: Any, send: Any) -> None:
        from anyio import to_thread

        module = await to_thread.run_sync(import_module, f"{__name__}.app")
        await module.app(scope, receive, send)


def _icon(colour: str) -> str:
    cells = "".join(
        f'<rect x="{x}" y="{y}" width="5" height="5" rx="1" fill="{fill}" stroke="{colour}"/>'
        for y, filled in ((2, 3), (9.5, 2), (17, 1))
        for x, fill in zip((2, 9.5, 17), [colour] * filled + ["none"] * 2, strict=False)
    )
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24">{cells}</svg>'
    return f"data:image/svg+xml,{quote(svg)}"


class BollhavPlugin(AirflowPlugin):
    name = "bollhav"
    fastapi_apps = [  # noqa: RUF012
        {"name": "Bollhav", "app": _AppOnFirstRequest(), "url_prefix": "/bollhav"}
    ]
    external_views = [  # noqa: RUF012
        {
            "name": "Coverage",
            "href": "bollhav/",  # Relative, so that it holds under any base URL.
            "url_route": "coverage",
            "destination": "nav",
            "nav_top_level": True,
            "icon": _icon("#3fa878"),  # Shows on the light, the dark and the chosen tab alike.
        }
    ]
