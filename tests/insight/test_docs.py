import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from airflow_bollhav.cli import build_app

PAGE = (Path(__file__).parents[2] / "docs/reference/cli.md").read_text()


def test_the_commands_print_what_the_reference_shows(warehouse, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    (tmp_path / "models").mkdir()
    (tmp_path / "models/shop.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.S)[1])
    examples = re.findall(r"```console\n\$ bollhav ([^\n]*)\n(.*?)```", PAGE, re.S)
    assert len(examples) == 6
    for command, shown in examples:
        words = [*shlex.split(command), "--now", "2026-06-01"]
        printed = CliRunner().invoke(build_app(), words, catch_exceptions=False).stdout
        assert printed == (shown or printed)


def test_the_reference_names_every_command():
    names = {each.name or each.callback.__name__ for each in build_app().registered_commands}
    assert {name for name in names if f"`{name}`" not in PAGE} == set()
