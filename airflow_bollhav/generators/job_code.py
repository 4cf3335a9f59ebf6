"""A job's module, made fit to stand in a script or a notebook's cell."""

import ast
from importlib.util import decode_source
from typing import NamedTuple

from airflow_bollhav.errors import DefinitionError
from airflow_bollhav.layers.jobs import Job

_MAIN_GUARDS = ("__name__ == '__main__'", "'__main__' == __name__")


class JobCode(NamedTuple):
    job: Job
    body: str
    futures: list[str]
    """Its `from __future__` imports, which must come first in a file."""


def read_source(job: Job) -> str:
    try:
        return decode_source(job.file.read_bytes())
    except OSError as error:
        raise DefinitionError(f"{job.file} cannot be read: {error.strerror}.") from None
    except (SyntaxError, UnicodeError):
        raise DefinitionError(f"{job.file} is not UTF-8 text. Save it as UTF-8.") from None


def job_code(job: Job) -> JobCode:
    """Without its `if __name__ == "__main__":` block, which importing it would not run either."""
    source = read_source(job)
    lines, futures = source.split("\n"), []
    for node in reversed(_parsed(job, source).body):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            futures.append(ast.unparse(node))
            before = lines[first].encode()[: node.col_offset].decode()
            after = lines[last].encode()[node.end_col_offset :].decode().lstrip("; ")
            lines[first : last + 1] = filter(None, [before + after])
        elif isinstance(node, ast.If) and ast.unparse(node.test) in _MAIN_GUARDS:
            lines[first : last + 1] = map(ast.unparse, node.orelse)
    return JobCode(job, "\n".join(lines).strip("\n"), futures)


def _parsed(job: Job, source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError) as error:
        line, why = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise DefinitionError(f"{job.file}:{line}: This is not valid Python: {why}.") from None
