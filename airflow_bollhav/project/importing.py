"""Import a models folder, so that each file runs once however the files import each other."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

_imported_from: set[Path] = set()


def model_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*.py")
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )


@contextmanager
def importable(folder: Path) -> Iterator[None]:
    """Make the folder's name, and its siblings, importable while it is read."""
    _forget_earlier_imports(folder)
    sys.path.insert(0, str(folder.parent))
    invalidate_caches()
    try:
        yield
    finally:
        # Last, not gone: a reader may import a sibling only when it is called.
        sys.path.remove(str(folder.parent))
        if str(folder.parent) not in sys.path:
            sys.path.append(str(folder.parent))


def import_file(folder: Path, file: Path) -> ModuleType:
    parts = [*file.relative_to(folder).with_suffix("").parts]
    if parts[-1] == "__init__":
        parts.pop()
    package = _package_for(folder)
    if not any("." in part for part in parts):
        return import_module(".".join([package, *parts]))
    return _load(f"{package}.{'_'.join(parts).replace('.', '_')}", file)


def _forget_earlier_imports(folder: Path) -> None:
    """Files may have changed, and another project may have a folder of the same name."""
    _imported_from.add(folder)
    stale = tuple(f"{each}/" for each in _imported_from if each.name == folder.name)
    for name, module in list(sys.modules.items()):
        if folder.name in name and _location(module).startswith(stale):
            del sys.modules[name]


def _location(module: ModuleType) -> str:
    places = vars(module).get("__path__", ())
    try:
        return str(vars(module).get("__file__") or f"{next(iter(places), '')}/")
    except KeyError:  # A namespace package whose parent is gone.
        return ""


def _package_for(folder: Path) -> str:
    """The folder's own name, unless some other package has that."""
    name = folder.name
    if "." not in name and name not in sys.stdlib_module_names:
        try:
            taken = import_module(name)
        except ModuleNotFoundError as error:
            if error.name != name:
                raise
        else:
            if str(folder) in getattr(taken, "__path__", ()):
                return name
    name = f"_bollhav_{name.replace('.', '_')}"
    if name not in sys.modules:
        if (init := folder / "__init__.py").exists():
            _load(name, init)
        else:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(folder)]
            sys.modules[name] = module_from_spec(spec)
    return name


def _load(name: str, file: Path) -> ModuleType:
    spec = spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
