"""Explainable pattern mining: rule classifiers (MRAC) and closed itemsets of very wide data (PaMPa-HD)."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that parsing a DAG or starting a task pays only for what it needs.
_MODULES = {
    "InputError": "patternmill.errors",
    "MRACClassifier": "patternmill.mrac.estimator",
    "closed_itemsets": "patternmill.closed.api",
    "count_closed_itemsets": "patternmill.closed.api",
    "load_model": "patternmill.mrac.estimator",
    "read_itemsets": "patternmill.closed.findings.export",
    "read_table": "patternmill.tables.reader",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'patternmill' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
