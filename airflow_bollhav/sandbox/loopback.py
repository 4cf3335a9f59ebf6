"""The only address that a sandbox listens on."""

import socket

from airflow_bollhav.errors import SettingsError

HOST = "127.0.0.1"


def free_port(wanted: int = 0) -> int:
    """The wanted port if it is free, or any free one for 0."""
    try:
        with socket.create_server((HOST, wanted)) as server:
            port: int = server.getsockname()[1]
            return port
    except (OSError, OverflowError) as error:
        raise SettingsError(f"Cannot listen on port {wanted}: {error}. Choose another.") from None


def hostname() -> str:
    """Airflow's `hostname_callable`, in place of one that asks DNS."""
    return HOST
