"""A call of a JAX function, as StableHLO with flat lists of arguments and results."""

import math
import os
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax._src import source_info_util
from numpy.typing import NDArray

from tpuvp._device import Device
from tpuvp._errors import InputError
from tpuvp._pallas import attached, with_kernels_apart
from tpuvp._partition import partitioned

# What the compiler keeps of a whole pod.
_MOST_STEERING_BYTES = 256 << 20

# A function with no Python of its own, such as a `pallas_call`, then gets its caller's line.
source_info_util.register_exclusion(os.path.dirname(__file__) + os.sep)


class JaxCall:
    def __init__(
        self, function: Callable[..., Any], arguments: Sequence[Any], device: Device
    ) -> None:
        jitted: Any = function if isinstance(function, jax.stages.Wrapped) else jax.jit(function)
        # JAX has no public way to ask which arguments are static.
        static = {n + len(arguments) if n < 0 else n for n in jitted._jit_info.static_argnums}
        self._leaves = jax.tree.leaves([x for n, x in enumerate(arguments) if n not in static])
        traced = [x if n in static else jax.tree.map(_unplaced, x) for n, x in enumerate(arguments)]
        with attached(device):
            self._lowered = jitted.trace(*traced).lower(lowering_platforms=("tpu",))

    def stablehlo(self) -> str:
        module, kernels = with_kernels_apart(self._lowered.as_text(debug_info=True))
        return partitioned(module) + kernels

    def arrays(self) -> tuple[NDArray[Any], ...]:
        """The values of the module's arguments, which leave out those that nothing uses."""
        return tuple(_array_of(leaf, aval.dtype) for leaf, aval in self._arguments())

    def small_arrays(self) -> dict[int, NDArray[Any]]:
        """By position, those that have values and are small enough to steer a timing-only run."""
        return {
            position: _array_of(leaf, aval.dtype)
            for position, (leaf, aval) in enumerate(self._arguments())
            if not isinstance(leaf, jax.ShapeDtypeStruct)
            and math.prod(aval.shape) * aval.dtype.itemsize <= _MOST_STEERING_BYTES
        }

    def _arguments(self) -> list[tuple[Any, Any]]:
        kept = self._lowered._lowering.compile_args["kept_var_idx"]
        types = jax.tree.leaves(self._lowered.in_avals)
        return [(self._leaves[n], types[n]) for n in sorted(kept)]

    def pytree_of(self, results: Sequence[NDArray[Any]]) -> Any:
        types, tree = jax.tree.flatten(self._lowered.out_info)
        return tree.unflatten(_leaf_of(x, t.dtype) for x, t in zip(results, types, strict=True))


def _unplaced(leaf: Any) -> Any:
    """JAX refuses an array that lies on one device where an abstract mesh shards it."""
    if isinstance(leaf, jax.Array) and isinstance(leaf.sharding, jax.sharding.SingleDeviceSharding):
        return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, weak_type=jax.typeof(leaf).weak_type)
    return leaf


def _array_of(leaf: Any, dtype: Any) -> NDArray[Any]:
    if isinstance(leaf, jax.ShapeDtypeStruct):
        raise InputError(f"{leaf} has no values; give an array, or timing_only=True")
    if jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key):
        return np.asarray(jax.random.key_data(leaf))
    # This narrows float64 and int64 as a call of the function would.
    return np.asarray(leaf, dtype)


def _leaf_of(result: NDArray[Any], dtype: Any) -> Any:
    if jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key):
        return jax.random.wrap_key_data(result, dtype=dtype)
    if dtype == jax.dtypes.float0:
        return np.zeros(result.shape, dtype)
    return result.astype(dtype, copy=False)
