"""Checks JAX before the modules that use its private parts are imported."""

import re

from tpuvp._errors import Error

# As in pyproject.toml.
_SERIES = (0, 10)
REQUIREMENT = f"jax>={_SERIES[0]}.{_SERIES[1]},<{_SERIES[0]}.{_SERIES[1] + 1}"


def require_jax() -> None:
    advice = f"to run a function, tpuvp needs {REQUIREMENT}"
    try:
        import jax
    except ImportError as error:
        raise Error(f"{advice}, which cannot be imported: {error}") from error
    if tuple(map(int, re.findall(r"\d+", jax.__version__)[:2])) != _SERIES:
        raise Error(
            f"{advice}, and this is JAX {jax.__version__}; install that, "
            "or pass the text of jax.jit(f).lower(...).as_text() instead"
        )
