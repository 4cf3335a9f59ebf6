"""The only address that a sandbox listens on."""

import socket

from airflow_bollhav.errors import SettingsError

HOST = "127.0.0.1"


def free_port(wanted: int = 0) -> int:
    """The wanted port if it is free, or any free one for 0. It stays ours for a minute."""
    try:
        with socket.create_server((HOST, wanted)) as server:
            port: int = server.getsockname()[1]
            # Closing first leaves the port in TIME_WAIT. The system then gives it to nobody else,
            # while a server that names it can still listen there.
            with socket.create_connection((HOST, port)):
                server.accept()[0].close()
            return port
    except (OSError, OverflowError) as error:
        raise SettingsError(f"Cannot listen on port {wanted}: {error}. Choose another.") from None


def hostname() -> str:
    """Airflow's `hostname_callable`, in place of one that asks DNS."""
    return HOST
