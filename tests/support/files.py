"""Model files for tests that go through discovery."""

import textwrap

HEADER = """\
from airflow_bollhav.model import *
from tests.support.models import *
"""


def write_models(folder, **files):
    """Each keyword is a module. Its text, from line 3 on, can use `tests.support.models`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.py").write_text(HEADER + textwrap.dedent(text).lstrip("\n"))
    return folder
