"""The worker's tasks, as the window names them.

To mypy these are the modules themselves, so every call is checked. At run time they are stand-ins, and only the worker
imports the analysis behind them.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["admitting", "exports", "sound", "tools", "views", "vowels"]


@dataclass(frozen=True)
class _Function:
    module: str
    name: str

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return getattr(import_module(f"{__package__}.{self.module}"), self.name)(*arguments, **options)


@dataclass(frozen=True)
class _Module:
    _name: str

    def __getattr__(self, name: str) -> _Function:
        return _Function(self._name, name)


if TYPE_CHECKING:
    from forensic_l1.gui.worker import admitting, exports, sound, tools, views, vowels
else:
    admitting, exports, sound, tools, views, vowels = map(_Module, __all__)
