"""Cluster tags by where and when they are used, and evaluate the clusters with human judges."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clustering.core.errors import InputError
    from tagstudy.python_api.clustering import cluster
    from tagstudy.python_api.evaluation import evaluate

__all__ = ["InputError", "cluster", "evaluate"]

# Loaded on first use: the command line and the server import this package too, and must start quickly.
_MODULES = {
    "InputError": "clustering.core.errors",
    "cluster": "tagstudy.python_api.clustering",
    "evaluate": "tagstudy.python_api.evaluation",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'tagstudy' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
