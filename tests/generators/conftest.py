import io
import shutil
import sys
from typing import NamedTuple

import pytest
from playwright.sync_api import sync_playwright

from airflow_bollhav.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def bollhav(tmp_path, monkeypatch, capsys):
    """The command, in this process and in an empty folder. It must exit with `code`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def run(*arguments, typed="", code=0):
        monkeypatch.setattr(sys, "argv", ["bollhav", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        result = Result(stop.value.code or 0, *capsys.readouterr())
        assert result.code == code, result.out + result.err
        return result

    return run


@pytest.fixture
def scaffold(bollhav, tmp_path, monkeypatch):
    """Start a project from a preset or from the wizard's answers, and go into it."""

    def make(preset=None, answers=()):
        flags = ["--preset", preset] if preset else []
        bollhav("init", "shop", *flags, typed="".join(f"{each}\n" for each in answers))
        monkeypatch.chdir(tmp_path / "shop")
        return tmp_path / "shop"

    return make


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Offline. A script's error, a dialog or a request for anything but a file fails the test."""
    trouble = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.on("requestfailed", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
        page.on("request", lambda each: each.url.startswith("file:") or trouble.append(each))
        yield page
    assert trouble == []
