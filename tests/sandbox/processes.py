import psutil


def alive(process):
    """A zombie has ended: it only waits for init, which a container may not have."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
