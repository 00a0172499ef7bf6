"""Adds the calls of a study's methods to its workspace's history."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def recorded(method: Method) -> Method:
    """Adds each call that succeeds to the workspace's history."""
    signature = inspect.signature(method)

    @wraps(method)
    def call(study: Any, *args: Any, **kwargs: Any) -> Any:
        from tspsel.workspace import history

        _, *bound = signature.bind(study, *args, **kwargs).arguments
        given = dict(zip(bound, args, strict=False)) | kwargs
        given = {name: list(value) if isinstance(value, Iterator) else value for name, value in given.items()}
        record = partial(history.record, study.folder, method.__name__, without_defaults(given, signature))
        try:
            result = method(study, **given)
        except KeyboardInterrupt as interruption:
            if hasattr(interruption, "result"):  # An interrupted `label` keeps the runs that it has made.
                record()
            raise
        record()
        return result

    return cast(Method, call)


def without_defaults(given: dict[str, Any], signature: inspect.Signature) -> dict[str, Any]:
    defaults = {name: parameter.default for name, parameter in signature.parameters.items()}
    return {name: value for name, value in given.items() if repr(value) != repr(defaults.get(name))}
