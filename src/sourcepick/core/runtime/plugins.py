"""Loading the user's own code, named as ``module:object``."""

import importlib
import sys
from pathlib import Path
from typing import Any

from sourcepick.core.errors import InputError, unknown


def names_code(name: str) -> bool:
    """Whether ``name`` has the form ``module:object``. A Gymnasium id such as ``module:Env-v0`` has not."""
    module, _, attribute = name.partition(":")
    return bool(module) and attribute.isidentifier()


def load_object(name: str, folder: Path = Path()) -> Any:
    """Import ``module:object``, looking for the module in ``folder`` first."""
    module_name, _, attribute = name.partition(":")
    if (place := str(folder.resolve())) not in sys.path:
        sys.path.insert(0, place)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        if module_name.endswith(".py") or "/" in module_name:
            dotted = module_name.removesuffix(".py").removeprefix("./").replace("/", ".")
            raise InputError(f"Name a module, not its file: '{dotted}:{attribute}' for {name!r}.") from error
        raise InputError(f"Cannot import {module_name!r} for {name!r}: {error!r}") from error
    if not hasattr(module, attribute):
        raise unknown(f"name in {module_name}", attribute, (n for n in vars(module) if n[0] != "_"))
    return getattr(module, attribute)
