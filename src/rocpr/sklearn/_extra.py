"""Reaching scikit-learn, which is an optional extra."""

from importlib import import_module
from importlib.util import find_spec
from typing import TypeVar

from rocpr._base import errors
from rocpr._base.errors import InputError

Problem = TypeVar("Problem", bound=Exception)


def require(purpose: str) -> None:
    if find_spec("sklearn") is None:
        raise InputError(
            f"{purpose} needs scikit-learn, which is not installed. "
            'In your clone of rocpr, run: pip install ".[sklearn]"'
        )


def bad_parameter(name: str, wanted: str, value: object) -> Exception:
    """The error for an argument of the wrong kind, in the class that scikit-learn's callers catch."""
    kind = _class("utils._param_validation", "InvalidParameterError", InputError)
    return kind(f"{name} must be {wanted}, not {value!r:.60}.")


def warn(message: str, *, undefined: bool = False) -> None:
    """Warn, at the caller's own line, in the class that scikit-learn's callers filter."""
    kind = _class("exceptions", "UndefinedMetricWarning", UserWarning) if undefined else UserWarning
    errors.warn(message, kind)


def _class(module: str, name: str, otherwise: type[Problem]) -> type[Problem]:
    return getattr(import_module(f"sklearn.{module}"), name) if find_spec("sklearn") else otherwise
