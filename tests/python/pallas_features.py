"""Kernels of our own, for what JAX's library does not use. NumPy gives the expected values."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
from jax.sharding import PartitionSpec as P

from pallas_library import BF16, F32, Case, normal

IN_HBM = pl.BlockSpec(memory_space=pl.ANY)
IN_SMEM = pl.BlockSpec(memory_space=pltpu.SMEM)
X = normal(0, 16, 128, dtype=F32)


def like(tree: Any) -> Any:
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), tree)


def case(body: Callable[..., None], arguments: Any, expected: Any, **options: Any) -> Case:
    return Case(pl.pallas_call(body, like(expected), **options), arguments, expected, 1e-5)


def of_values(function: Callable[..., Any], *arguments: Any, plain: Any = None) -> Case:
    def body(*refs: Any) -> None:
        results = function(*(ref[...] for ref in refs[: len(arguments)]))
        for ref, result in zip(refs[len(arguments):], results, strict=True):
            ref[...] = result

    return case(body, arguments, tuple(jax.jit(plain or function)(*arguments)))


def arithmetic() -> Case:
    def function(x: Any, n: Any) -> Any:
        unsigned = n.astype("u4")
        floats = jnp.exp2(x), jax.nn.sigmoid(x), jax.lax.rsqrt(1 + x * x), jnp.round(4 * x)
        integers = n // 7, n % 7, n >> 3, unsigned >> 3, (n.astype("i1") > 0).astype("i4")
        return *floats, *integers, (unsigned > 9).astype("i4"), jnp.isnan(jnp.log(x)).astype("i4")

    return of_values(function, X, (X * 1000).astype("i4"))


def rearranging() -> Case:
    def function(x: Any, places: Any) -> Any:
        joined = jnp.concatenate([x[8:], 2 * x[:8]]), jnp.tile(x, (1, 2)), x.T
        reduced = x.min(0, keepdims=True), x.argmax(1, keepdims=True), x - x.sum()
        return *joined, *reduced, jnp.take_along_axis(x, places, 1, mode="promise_in_bounds")

    return of_values(function, X, np.random.default_rng(0).integers(128, size=X.shape, dtype="i4"))


def rolling() -> Case:
    def body(shift: Any, x: Any, plain: Any, skewed: Any) -> None:
        plain[...] = pltpu.roll(x[...], shift[0], 0)
        skewed[...] = pltpu.roll(x[...], 3, 1, stride=20, stride_axis=0)

    expected = np.roll(X, 5, 0), np.stack([np.roll(X[i], 3 + 20 * i) for i in range(16)])
    return case(body, (np.array([5], "i4"), X), expected, in_specs=[IN_SMEM, pl.BlockSpec()])


def packing() -> Case:
    def body(x: Any, words: Any, again: Any) -> None:
        words[...] = pltpu.bitcast(x[...], jnp.uint32)
        again.bitcast(jnp.uint32)[...] = words[...]

    x = X.astype(BF16)
    halves = x.view("u2").astype("u4")
    return Case(
        pl.pallas_call(body, (jax.ShapeDtypeStruct((8, 128), "u4"), like(x))),
        (x,),
        (halves[0::2] | halves[1::2] << 16, x),
        0,
    )


def nibbles(rows: int) -> Case:
    def body(x: Any, whole: Any, y: Any, wide: Any, buffer: Any) -> None:
        pltpu.sync_copy(whole.at[1, pl.ds(2 * pl.program_id(0), rows)], buffer)
        y[...] = (x[...].astype("i4") // 2).astype(y.dtype)
        wide[...] = buffer[pl.ds(2, rows - 2)].astype("i4")

    x = np.random.default_rng(0).integers(-8, 8, (2, 40, 128), "i4")
    arguments = x[0].astype(jnp.int4), (x + 8).astype(jnp.uint4)
    wide = np.stack([x[1, 2 * i + 2:2 * i + rows] + 8 for i in range(3)])
    block = pl.BlockSpec((16, 128), lambda i: (i, 0))
    options = {
        "in_specs": [block, IN_HBM],
        "out_specs": (block, pl.BlockSpec((None, rows - 2, 128), lambda i: (i, 0, 0))),
        "scratch_shapes": [pltpu.VMEM((rows, 128), jnp.uint4)],
    }
    return case(body, arguments, ((x[0] // 2).astype(jnp.int4), wide), grid=(3,), **options)


def splitting_words() -> Case:
    n = np.random.default_rng(0).integers(-(2**31), 2**31, (8, 128), "i4")
    rows = n.view("i1").reshape(8, 128, 4).swapaxes(1, 2).reshape(32, 128)
    return of_values(lambda n: (pltpu.bitcast(n, jnp.int8),), n, plain=lambda _: (rows,))


def words_of_nibbles() -> Case:
    def body(x: Any, words: Any) -> None:
        words[...] = x.bitcast(jnp.uint32)[...]

    x = np.random.default_rng(0).integers(16, size=(8, 8, 128), dtype="u4")
    words = (x << 4 * np.arange(8, dtype="u4")[:, None]).sum(1, dtype="u4")
    return Case(
        pl.pallas_call(body, like(words)), (x.reshape(64, 128).astype(jnp.uint4),), words, 0
    )


def stores_in_place() -> Case:
    def body(x: Any, y: Any, old: Any) -> None:
        y[...] = x[...]
        y[...] = y[...].T
        top, bottom = y[:64], y[64:]
        y[:64], y[64:] = bottom, top
        before = 2 * y[...]
        y[pl.ds(0, 64, 2), :] = jnp.zeros((64, 128))
        old[...] = before

    x = normal(0, 128, 128, dtype=F32)
    swapped = np.roll(x.T, 64, 0)
    return case(body, (x,), (swapped * (np.arange(128, dtype=F32)[:, None] % 2), 2 * swapped))


def loops() -> Case:
    def body(scale: Any, x: Any, y: Any, count: Any) -> None:
        a, b = jax.lax.fori_loop(0, 5, lambda _, c: (c[1], c[0] + c[1]), (x[...], 2 * x[...]))
        steps, total = jax.lax.while_loop(
            lambda c: c[1] < 100, lambda c: (c[0] + 1, c[1] * scale[0]), (0, 1.0)
        )
        y[...] = jax.lax.cond(jnp.max(a) > 0, lambda: a + total, lambda: b)
        count[0] = steps

    expected = 13 * X + 243, np.array([5], "i4")
    specs = {"in_specs": [IN_SMEM, pl.BlockSpec()], "out_specs": (pl.BlockSpec(), IN_SMEM)}
    return case(body, (np.array([3], F32), X), expected, **specs)


def edge_blocks(buffers: int) -> Case:
    def body(x: Any, y: Any) -> None:
        y[...] = x[...] + pl.program_id(1).astype(F32)

    x = normal(0, 20, 300, dtype=F32)
    spec = pl.BlockSpec((8, 128), lambda i, j: (i, j), pipeline_mode=pl.Buffered(buffers))
    expected = x + np.arange(300, dtype=F32) // 128
    parallel = pltpu.CompilerParams(dimension_semantics=("parallel", "parallel"))
    return case(
        body, (x,), expected, grid=(3, 3), in_specs=[spec], out_specs=spec, compiler_params=parallel
    )


def overlapping_windows() -> Case:
    def body(x: Any, y: Any) -> None:
        y[...] = x[8:] + jnp.where(pl.program_id(0) > 0, x[:8], 0)

    window = pl.BlockSpec((pl.Element(16, (8, 0)), pl.Element(128)), lambda i: (8 * i, 0))
    block = pl.BlockSpec((8, 128), lambda i: (i, 0))
    expected = np.concatenate([X[:8], X[:8] + X[8:]])
    return case(body, (X,), expected, grid=(2,), in_specs=[window], out_specs=block)


def aliasing() -> Case:
    def body(x: Any, y: Any) -> None:
        y[...] = -x[...]

    def function(x: Any, steps: Any) -> Any:
        block = pl.BlockSpec((8, 128), lambda i: (i, 0))
        options = {"in_specs": [block], "out_specs": block, "input_output_aliases": {0: 0}}
        return pl.pallas_call(body, like(x), grid=(steps,), **options)(x), x + 1

    return Case(function, (X, np.int32(1)), (np.concatenate([-X[:8], X[8:]]), X + 1), 0)


def one_wait_for_several_copies(cut: int | None) -> Case:
    def body(rows: Any, x: Any, y: Any, semaphore: Any) -> None:
        first = rows[0] if cut is None else cut
        for part in pl.ds(0, first), pl.ds(first, 16 - first):
            pltpu.make_async_copy(x.at[part], y.at[part], semaphore).start()
        pltpu.make_async_copy(x, y, semaphore).wait()

    options = {"in_specs": [IN_SMEM, IN_HBM], "scratch_shapes": [pltpu.SemaphoreType.DMA]}
    return case(body, (np.array([3], "i4"), X), X, **options)


def several_waits_for_one_copy() -> Case:
    def body(x: Any, y: Any, semaphore: Any) -> None:
        pltpu.make_async_copy(x, y, semaphore).start()
        for part in pl.ds(0, 4), pl.ds(4, 12):
            pltpu.make_async_copy(x.at[part], y.at[part], semaphore).wait()

    return case(body, (X,), X, in_specs=[IN_HBM], scratch_shapes=[pltpu.SemaphoreType.DMA])


def inner_pipeline() -> Case:
    def step(x: Any, y: Any) -> None:
        y[...] = x[...] + 1

    def body(x: Any, y: Any) -> None:
        block = pl.BlockSpec((8, 128), lambda i: (i, 0))
        deep = pl.BlockSpec((8, 128), lambda i: (i, 0), pipeline_mode=pl.Buffered(3))
        pltpu.emit_pipeline(step, grid=(5,), in_specs=[deep], out_specs=[block])(x, y)

    x = normal(0, 40, 128, dtype=F32)
    return case(body, (x,), x + 1, in_specs=[IN_HBM], out_specs=IN_HBM)


def inner_pipeline_edges(rows: int) -> Case:
    def step(x: Any, y: Any) -> None:
        y[...] = x[...] + 1

    def body(x: Any, y: Any) -> None:
        block = pl.BlockSpec((None, 8, 128), lambda *index: index)
        grid = 2, pl.cdiv(rows, 8), 2
        pltpu.emit_pipeline(step, grid=grid, in_specs=[block], out_specs=[block])(x, y)

    x = normal(0, 2, rows, 200, dtype=F32)
    return case(body, (x,), x + 1, in_specs=[IN_HBM], out_specs=IN_HBM)


def revisited_output() -> Case:
    def body(x: Any, y: Any) -> None:
        y[...] = jnp.where(pl.program_id(0) == 0, 0, y[...]) + x[...]

    x = normal(0, 24, 256, dtype=F32)
    mode = pl.Buffered(1, revisit=pl.RevisitMode.ANY)
    specs = {
        "in_specs": [pl.BlockSpec((8, 128), lambda i, j: (i, j))],
        "out_specs": pl.BlockSpec((8, 128), lambda i, j: (0, j), pipeline_mode=mode),
    }
    return case(body, (x,), x.reshape(3, 8, 256).sum(0), grid=(3, 2), **specs)


def packing_elements() -> Case:
    def function(x: Any, n: Any) -> Any:
        halves = pltpu.pack_elementwise([x, 3 * x], packed_dtype=BF16)
        quarters = pltpu.pack_elementwise([n, n + 1, -n, n + 3], packed_dtype=jnp.int8)
        half = pltpu.unpack_elementwise(halves, index=1, packed_dtype=BF16, unpacked_dtype=F32)
        quarter = pltpu.unpack_elementwise(
            quarters, index=2, packed_dtype=jnp.int8, unpacked_dtype=jnp.int32
        )
        return halves, quarters, half, quarter

    n = (X * 1000).astype("i4")
    halves = np.stack([X, 3 * X], -1).astype(BF16)
    quarters = np.stack([n, n + 1, -n, n + 3], -1).astype("i1")
    words = (each.view("u4")[..., 0] for each in (halves, quarters))
    expected = *words, halves[..., 1].astype(F32), quarters[..., 2].astype("i4")
    return dataclasses.replace(of_values(function, X, n, plain=lambda *_: expected), tolerance=0)


def batched_in_a_loop() -> Case:
    def body(x: Any, w: Any, y: Any) -> None:
        y[...] = jnp.einsum("bmk,bnk->bmn", x[...], w[...], precision="highest")

    def function(x: Any, w: Any) -> Any:
        kernel = jax.vmap(pl.pallas_call(body, jax.ShapeDtypeStruct(x.shape[1:], F32)), (0, None))
        return jax.lax.fori_loop(0, 2, lambda _, x: kernel(x, w) + 1, x)

    x, w = normal(0, 3, 2, 8, 128, dtype=F32), normal(1, 2, 128, 128, dtype=F32)
    return Case(function, (x, w), (x @ w.mT + 1) @ w.mT + 1, 1e-5)


def core_map_into_empty() -> Case:
    def function(x: Any) -> Any:
        source, target = jax.new_ref(x), jax.new_ref(jax.lax.empty(x.shape, x.dtype))

        def add_one(buffer: Any) -> None:
            pltpu.sync_copy(source, buffer)
            buffer[...] += 1
            pltpu.sync_copy(buffer, target)

        @pl.core_map(pltpu.create_tensorcore_mesh("core", num_cores=1))
        def _() -> None:
            pl.run_scoped(add_one, pltpu.VMEM(x.shape, x.dtype))

        return target[...]

    return Case(function, (X,), X + 1, 0)


def on_four_chips(function: Callable[..., Any], x: Any, expected: Any) -> Case:
    mesh, rows = jax.sharding.AbstractMesh((4,), ("i",)), P("i")
    sharded = jax.shard_map(function, mesh=mesh, in_specs=rows, out_specs=rows, check_vma=False)
    return Case(sharded, (x,), expected, 1e-5, "2x2")


def remote_copies() -> Case:
    def send_right(x: Any, y: Any, sent: Any, received: Any) -> None:
        right = (jax.lax.axis_index("i") + 1) % 4
        pltpu.async_remote_copy(x, y, sent, received, (right,)).wait()

    def on_each_chip(x: Any) -> Any:
        semaphores = [pltpu.SemaphoreType.DMA] * 2
        kernel = pl.pallas_call(send_right, like(x), scratch_shapes=semaphores)
        return kernel(kernel(x) + jax.lax.psum(x, "i"))

    x = normal(0, 32, 128, dtype=F32)
    expected = np.roll(x, 16, 0) + np.tile(x.reshape(4, 8, 128).sum(0), (4, 1))
    return on_four_chips(on_each_chip, x, expected)


def one_wait_for_uneven_remote_copies(*, varying: bool) -> Case:
    def body(x: Any, y: Any, sent: Any, received: Any) -> None:
        chip = jax.lax.axis_index("i")
        first, right = chip if varying else 3, ((chip + 1) % 4,)
        for part in pl.ds(0, first), pl.ds(first, 8 - first):
            pltpu.async_remote_copy(x.at[part], y.at[part], sent, received, right)
        pltpu.make_async_remote_copy(x, y, sent, received, right).wait()

    x = normal(0, 32, 128, dtype=F32)
    kernel = pl.pallas_call(body, like(x[:8]), scratch_shapes=[pltpu.SemaphoreType.DMA] * 2)
    return on_four_chips(kernel, x, np.roll(x, 8, 0))


def ring_that_runs_ahead() -> Case:
    def body(x: Any, y: Any, sent: Any, received: Any) -> None:
        chip = jax.lax.axis_index("i")
        y[chip] = x[...]

        @pl.loop(0, 3)
        def _(step: Any) -> None:
            for i, rows in enumerate((pl.ds(0, 2), pl.ds(2, 6))):
                part, right = y.at[(chip - step) % 4, rows], ((chip + 1) % 4,)
                pltpu.async_remote_copy(part, part, sent.at[i], received.at[i], right).wait()

    x = normal(0, 32, 128, dtype=F32)
    gathered = x.reshape(4, 8, 128)
    semaphores = [pltpu.SemaphoreType.DMA((2,))] * 2
    kernel = pl.pallas_call(body, like(gathered), scratch_shapes=semaphores)
    return on_four_chips(kernel, x, np.tile(gathered, (4, 1, 1)))


CASES: dict[str, Callable[[], Case]] = {
    "arithmetic": arithmetic,
    "rearranging": rearranging,
    "rolling": rolling,
    "packing": packing,
    "nibbles": functools.partial(nibbles, 10),
    "nibbles_in_odd_rows": functools.partial(nibbles, 11),
    "splitting_words": splitting_words,
    "words_of_nibbles": words_of_nibbles,
    "stores_in_place": stores_in_place,
    "loops": loops,
    "edge_blocks": functools.partial(edge_blocks, 2),
    "single_buffers": functools.partial(edge_blocks, 1),
    "overlapping_windows": overlapping_windows,
    "aliasing": aliasing,
    "one_wait_for_equal_copies": functools.partial(one_wait_for_several_copies, 8),
    "one_wait_for_dynamic_copies": functools.partial(one_wait_for_several_copies, None),
    "several_waits_for_one_copy": several_waits_for_one_copy,
    "inner_pipeline": inner_pipeline,
    "inner_pipeline_edges": functools.partial(inner_pipeline_edges, 20),
    "inner_pipeline_of_one_edge": functools.partial(inner_pipeline_edges, 3),
    "revisited_output": revisited_output,
    "packing_elements": packing_elements,
    "batched_in_a_loop": batched_in_a_loop,
    "core_map_into_empty": core_map_into_empty,
    "remote_copies": remote_copies,
    "ring_that_runs_ahead": ring_that_runs_ahead,
    "uneven_remote_copies": functools.partial(one_wait_for_uneven_remote_copies, varying=False),
    "varying_remote_copies": functools.partial(one_wait_for_uneven_remote_copies, varying=True),
}
