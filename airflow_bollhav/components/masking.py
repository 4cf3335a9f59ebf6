"""Keeping secrets out of logs and errors."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import quote, quote_plus

from airflow_bollhav.core.connections import Connections

MASK = "***"
# Masking "1" or "no" would garble every message, and give the secret away by the pattern.
_SHORTEST = 5
_known: dict[str, set[type]] = {}


def secret_texts(value: object) -> Iterator[str]:
    if reveal := getattr(value, "get_secret_value", None):
        value = reveal()
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from secret_texts(each)
    elif value is not None:
        yield value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def hide(secret: object, connections: Connections) -> None:
    """From now on, mask it here and in the door's logs, also as a URL would spell it."""
    for text in secret_texts(secret):
        if len(text) >= _SHORTEST:
            for spelling in {text, quote(text, safe=""), quote_plus(text)}:
                # Once for each kind of door, since telling Airflow takes a round trip.
                if type(connections) not in (told := _known.setdefault(spelling, set())):
                    told.add(type(connections))
                    connections.hide(spelling)


def masked(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def mask_error(error: BaseException) -> None:
    """Mask in place, since an error's text is stored in state and its type matters to callers."""
    waiting, seen = [error], set()
    while waiting:
        if id(each := waiting.pop()) not in seen:
            seen.add(id(each))
            each.args = tuple(_masked_argument(argument) for argument in each.args)
            waiting += filter(None, (each.__cause__, each.__context__))


@contextmanager
def masking_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        mask_error(error)
        raise


def _masked_argument(argument: object) -> object:
    text = str(argument)
    return argument if (clean := masked(text)) == text else clean


def _mask_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = masked(record.getMessage()), ()
    if record.exc_info and record.exc_info[1]:
        mask_error(record.exc_info[1])
    return True


logger = logging.getLogger("airflow_bollhav.components")
logger.addFilter(_mask_record)
