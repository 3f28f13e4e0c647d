"""Cluster tags by where and when they are used, and evaluate the clusters with human judges."""

from typing import TYPE_CHECKING

from clustering.core.lazy import on_first_use

if TYPE_CHECKING:
    from clustering.core.errors import InputError
    from tagstudy.python_api.clustering import cluster, load
    from tagstudy.python_api.evaluation import evaluate

__all__ = ["InputError", "cluster", "evaluate", "load"]

# Loaded on first use: the command line and the server import this package too, and must start quickly.
__getattr__ = on_first_use(
    __name__,
    {
        "InputError": "clustering.core.errors",
        "cluster": ".python_api.clustering",
        "evaluate": ".python_api.evaluation",
        "load": ".python_api.clustering",
    },
)


def __dir__() -> list[str]:
    return __all__
