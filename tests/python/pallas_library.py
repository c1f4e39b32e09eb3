"""The TPU kernels that ship with JAX, each with small arguments and what plain JAX gives."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.pallas import tpu as pltpu
from jax.experimental.pallas.ops.tpu import (
    all_gather,
    example_kernel,
    flash_attention,
    matmul,
    megablox,
    paged_attention,
    ragged_paged_attention,
    splash_attention,
)
from jax.experimental.pallas.ops.tpu.paged_attention import quantization_utils
from jax.experimental.pallas.ops.tpu.random import philox, threefry

F32, BF16 = jnp.float32, jnp.bfloat16


@dataclasses.dataclass(frozen=True)
class Case:
    kernel: Callable[..., Any]
    arguments: tuple[Any, ...]
    expected: Any
    tolerance: float = 0.03
    """A share of the largest expected value."""
    topology: str | None = None


def normal(seed: int, *shape: int, scale: float = 1.0, dtype: Any = BF16) -> Any:
    return np.random.default_rng(seed).normal(0, scale, shape).astype(dtype)


def attend(q: Any, k: Any, v: Any, visible: Any, bias: Any = 0.0) -> Any:
    scores = jnp.einsum("...qd,...kd->...qk", q.astype(F32), k.astype(F32)) + bias
    return jax.nn.softmax(jnp.where(visible, scores, -jnp.inf)) @ v.astype(F32)


def gradients(function: Callable[..., Any], count: int) -> Callable[..., Any]:
    """Of a weighted sum of the result, for the first arguments."""

    def loss(*arguments: Any) -> Any:
        result = function(*arguments)
        return jnp.sum(result.astype(F32) * normal(9, *result.shape, dtype=F32))

    return jax.grad(loss, tuple(range(count)))


def compared(kernel: Callable[..., Any], plain: Callable[..., Any], *arguments: Any) -> Case:
    return Case(kernel, arguments, jax.jit(plain)(*arguments))


def doubling() -> Case:
    x = normal(0, 16, 256, dtype=F32)
    return Case(example_kernel.double, (x,), 2 * x, 0)


def blocked_matmul(dtype: Any) -> Case:
    x, w = normal(0, 256, 384, scale=4, dtype=dtype), normal(1, 384, 256, scale=4, dtype=dtype)
    result = jnp.int32 if jnp.issubdtype(dtype, jnp.integer) else dtype
    kernel = functools.partial(matmul.matmul, block_shape=(128, 128), block_k=128, out_dtype=result)
    return Case(kernel, (x, w), x.astype(F32) @ w.astype(F32), 0 if result == jnp.int32 else 0.01)


def flash(*, backward: bool = False, masked: bool = False, block: int = 128) -> Case:
    q, k, v = (normal(n, 1, 2, 256, 128, scale=s) for n, s in enumerate((0.2, 1, 1)))
    ids = (np.arange(256, dtype="i4") // 100)[None]
    visible = np.tri(256, dtype=bool) & (ids == ids.T if masked else True)
    sizes = flash_attention.BlockSizes.get_default(1, 2, 256, 256, 128)
    sizes = dataclasses.replace(sizes, block_k_major=block, block_k=block)

    def kernel(q: Any, k: Any, v: Any, bias: Any = None) -> Any:
        segments = flash_attention.SegmentIds(ids, ids) if masked else None
        return flash_attention.flash_attention(
            q, k, v, bias, segments, causal=True, block_sizes=sizes
        )

    def plain(q: Any, k: Any, v: Any, bias: Any = 0.0) -> Any:
        return attend(q, k, v, visible, bias)

    arguments = (q, k, v, normal(3, 1, 2, 256, 256))[: 4 if masked else 3]
    if not backward:
        return compared(kernel, plain, *arguments)
    count = len(arguments)
    return compared(gradients(kernel, count), gradients(plain, count), *arguments)


def splash(*, backward: bool = False, fused: bool = False, shared_keys: bool = False) -> Case:
    q = normal(0, 2, 384, 128, scale=0.2)
    k, v = (normal(n, *(() if shared_keys else (2,)), 384, 128) for n in (1, 2))
    ids = np.arange(384, dtype="i4") // 300
    if shared_keys:
        visible = (np.random.default_rng(0).random((384, 384)) < 0.5) & np.tri(384, dtype=bool)
        visible |= np.eye(384, dtype=bool)
        mask: Any = splash_attention.NumpyMask(visible)
        make = splash_attention.make_splash_mqa_single_device
    else:
        visible = np.tri(384, dtype=bool) & ~np.tri(384, k=-101, dtype=bool)
        mask = splash_attention.LocalMask((384, 384), (100, 0), 0)
        make = splash_attention.make_splash_mha_single_device
    sizes = splash_attention.BlockSizes.get_default()
    if fused:
        sizes = dataclasses.replace(
            sizes, use_fused_bwd_kernel=True, block_q_dq=None, block_kv_dq=None
        )
    made = make(splash_attention.MultiHeadMask([mask] * 2), block_sizes=sizes)

    def kernel(q: Any, k: Any, v: Any) -> Any:
        return made(q, k, v, splash_attention.SegmentIds(ids, ids))

    plain = functools.partial(attend, visible=visible & (ids[:, None] == ids))
    if backward:
        return compared(gradients(kernel, 3), gradients(plain, 3), q, k, v)
    return compared(kernel, plain, q, k, v)


def paged(*, group: int = 8, quantised: bool = False, **options: Any) -> Case:
    q = normal(0, 4, 2 * group, 128, scale=0.2)
    caches: list[Any] = [normal(n, 2, 32, 16, 128) for n in (1, 2)]
    lengths = np.array([100, 0, 128, 7], "i4")
    pages = np.random.default_rng(0).permutation(32).astype("i4").reshape(4, 8)
    k, v = (cache[:, pages].reshape(2, 4, 128, 128).swapaxes(0, 1) for cache in caches)
    visible = np.arange(128) < lengths[:, None, None, None]
    expected = attend(q.reshape(4, 2, group, 128), k, v, visible)
    if quantised:
        caches = [quantization_utils.quantize_to_int8(jnp.asarray(cache)) for cache in caches]

    def kernel(*arguments: Any) -> Any:
        result = paged_attention.paged_attention(*arguments, pages_per_compute_block=4, **options)
        return result[lengths > 0]

    return Case(kernel, (q, *caches, lengths, pages), expected.reshape(q.shape)[lengths > 0])


def ragged_paged(cache_type: Any, **options: Any) -> Case:
    q, cache = normal(0, 32, 8, 128, scale=0.2), normal(1, 12, 16, 4, 128, dtype=cache_type)
    pages = np.random.default_rng(0).permutation(12).astype("i4").reshape(3, 4)
    lengths, starts = np.array([50, 21, 64], "i4"), np.array([0, 1, 22, 32], "i4")
    arguments = (q, cache, lengths, pages, starts, np.array([3], "i4"))
    kernel = functools.partial(
        ragged_paged_attention.ragged_paged_attention,
        num_kv_pages_per_block=2,
        num_queries_per_block=16,
        **options,
    )
    expected = ragged_paged_attention.ref_ragged_paged_attention(*arguments, **options)
    return Case(kernel, arguments, expected)


def grouped_matmul(*, backward: bool = False, k: int = 256, transposed: bool = False) -> Case:
    x, w = normal(0, 384, k), normal(1, 4, k, 200, scale=1 / 16)
    sizes = np.array([100, 0, 156, 128], "i4")

    def kernel(x: Any, w: Any, sizes: Any) -> Any:
        return megablox.gmm(x, w.mT if transposed else w, sizes, transpose_rhs=transposed)

    def plain(x: Any, w: Any, sizes: Any) -> Any:
        return jax.lax.ragged_dot(x.astype(F32), w.astype(F32), sizes)

    if backward:
        return compared(gradients(kernel, 2), gradients(plain, 2), x, w, sizes)
    return compared(kernel, plain, x, w, sizes)


def ring_all_gather(memory: Any) -> Case:
    x, mesh = normal(0, 64, 128, dtype=F32), jax.sharding.AbstractMesh((4,), ("i",))
    kernel = functools.partial(all_gather.all_gather, mesh=mesh, axis_name="i", memory_space=memory)
    return Case(kernel, (x,), x, 0, "2x2")


def threefry_bits() -> Case:
    key = np.array([12, 34], "u4")
    expected = jax.random.bits(jax.random.wrap_key_data(key), (300, 256))
    return Case(lambda k: threefry.plthreefry_random_bits(k, 32, (300, 256)), (key,), expected, 0)


def philox_bits() -> Case:
    key, counts = np.array([12, 34], "u4"), jnp.arange(256 * 256, dtype="u4").reshape(256, 256)
    first, second, _, _ = philox.philox_4x32(0 * counts, counts, 0 * counts, 0 * counts, *key)
    return Case(lambda k: philox.philox_random_bits(k, 32, (256, 256)), (key,), first ^ second, 0)


CASES: dict[str, Callable[[], Case]] = {
    "doubling": doubling,
    "matmul": lambda: blocked_matmul(BF16),
    "matmul_int8": lambda: blocked_matmul(jnp.int8),
    "flash": flash,
    "flash_one_block": lambda: flash(block=256),
    "flash_gradients": lambda: flash(backward=True),
    "flash_masked_gradients": lambda: flash(backward=True, masked=True),
    "splash": splash,
    "splash_gradients": lambda: splash(backward=True),
    "splash_fused_gradients": lambda: splash(backward=True, fused=True, shared_keys=True),
    "paged": paged,
    "paged_quantised": lambda: paged(quantised=True, group=4, inline_seq_dim=False),
    "ragged_paged": lambda: ragged_paged(BF16),
    "ragged_paged_fp8": lambda: ragged_paged(
        jnp.float8_e4m3fn, k_scale=0.5, v_scale=0.5, sliding_window=30, soft_cap=5.0
    ),
    "grouped_matmul": grouped_matmul,
    "grouped_matmul_edges": lambda: grouped_matmul(k=200, transposed=True),
    "grouped_matmul_gradients": lambda: grouped_matmul(backward=True),
    "all_gather": lambda: ring_all_gather(pltpu.VMEM),
    "all_gather_in_hbm": lambda: ring_all_gather(pltpu.HBM),
    "threefry": threefry_bits,
    "philox": philox_bits,
}
