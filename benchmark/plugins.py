"""Runs a user's Python file, so that it can register features, metrics and rankers."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from reid.paths import exists


def load_plugin(path: str | Path) -> None:
    """Run a file that calls `register_feature`, `register_metric` or `register_ranker`."""
    file = Path(path).expanduser().absolute()
    if not (exists(file) and file.is_file()):
        raise FileNotFoundError(f"There is no plugin file {file}; check the path.")
    module = ModuleType("retrace_plugin")
    module.__file__ = str(file)
    # Listed while it runs, as dataclasses expect; unlisted after, so that its classes travel to
    # workers whole instead of by a name that they could not import.
    sys.modules[module.__name__] = module
    sys.path.append(str(file.parent))
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        where = "".join([f" on line {f.lineno}" for f in frames if f.filename == str(file)][-1:])
        raise ValueError(
            f"The plugin {file} failed{where} ({type(error).__name__}: {error}); correct it."
        ) from error
    finally:
        del sys.modules[module.__name__]
