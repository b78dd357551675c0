"""Lets a project of several files import itself as it did on its author's machine."""
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

TOP = "/program"


class TopFolder:
    """Finds the project's top folder under the names that it had before it was unpacked."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name not in os.environ["PROJECT_NAMES"].split():
            return None
        start = TOP + "/__init__.py"
        spec = ModuleSpec(name, SourceFileLoader(name, start) if os.path.exists(start) else None, is_package=True)
        spec.submodule_search_locations.append(TOP)
        return spec


# Both come last, so that they hide nothing of Python's own library.
sys.path += [TOP, os.path.normpath(os.path.join(TOP, os.environ["PROJECT_FOLDER"])), TOP + "/src"]
sys.meta_path.append(TopFolder)
