"""matplotlib, imported so that it writes nothing under the user's home. Import it from here.

Left to itself, it makes a settings folder and a list of every installed font. Figures use only its own fonts.
"""

import logging
import os
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

__all__ = ["Axes", "FT2Font", "Figure", "data_folder", "matplotlib"]


def data_folder() -> Path:
    package = find_spec("matplotlib")
    assert package is not None and package.origin is not None
    return Path(package.origin).parent / "mpl-data"


@contextmanager
def _meanwhile(names: MutableMapping[str, Any], **values: object) -> Iterator[None]:
    """Only these names are touched, since other threads go on reading the rest."""
    earlier = {name: names[name] for name in values if name in names}
    names.update(values)
    try:
        yield
    finally:
        for name in values.keys() - earlier.keys():
            del names[name]
        names.update(earlier)


def _nowhere() -> str:
    return os.devnull


with _meanwhile(os.environ, MATPLOTLIBRC=str(data_folder()), MPL_IGNORE_SYSTEM_FONTS="1"):
    import matplotlib

    # matplotlib has no setting for "no folder". It carries on, with a warning, if the list cannot be saved.
    with (
        _meanwhile(vars(matplotlib), get_configdir=_nowhere, get_cachedir=_nowhere),
        _meanwhile(vars(logging.getLogger("matplotlib.font_manager")), disabled=True),
    ):
        from matplotlib.axes import Axes
        from matplotlib.figure import Figure
        from matplotlib.ft2font import FT2Font
