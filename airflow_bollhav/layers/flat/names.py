"""One column's name as different exports spell it: `order_id`, `ORDER_ID` and `Order ID`."""

import re
import unicodedata
from collections.abc import Collection, Iterable


def respellings(found: Collection[str], wanted: Iterable[str]) -> dict[str, str]:
    """For each wanted name that is not found: the one found name that stands for it, if any."""
    names = list(wanted)
    spare = [name for name in found if name not in names]
    renamed: dict[str, str] = {}
    for name in names:
        if name not in found:
            alike = [each for each in spare if _folded(each) == _folded(name)]
            if len(alike) == 1:
                renamed.setdefault(alike[0], name)
    return renamed


def _folded(name: str) -> str:
    return re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", name).casefold())
