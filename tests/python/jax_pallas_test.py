"""Pallas kernels, as JAX lowers them for a TPU."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu

import pallas_features
import pallas_library
import tpuvp
from pallas_features import IN_HBM, X, like
from support import ScratchTest


class PallasTest(ScratchTest):
    def check(self, cases: Mapping[str, Callable[[], pallas_library.Case]], chip: str) -> None:
        for name, make in cases.items():
            with self.subTest(name, chip=chip):
                case = make()
                got = tpuvp.run(case.kernel, *case.arguments, chip=chip, topology=case.topology)
                results = jax.tree.leaves(got.outputs)
                for result, expected in zip(results, jax.tree.leaves(case.expected), strict=True):
                    exact = np.asarray(expected).astype("f8")
                    slack = case.tolerance * np.abs(exact).max()
                    np.testing.assert_allclose(result.astype("f8"), exact, rtol=0, atol=slack)

    def test_the_kernels_of_jax(self) -> None:
        self.check(pallas_library.CASES, "v6e")

    def test_what_those_do_not_use(self) -> None:
        self.check(pallas_features.CASES, "v5e")

    def test_two_cores_share_a_parallel_dimension(self) -> None:
        cases = pallas_library.CASES | pallas_features.CASES
        names = "splash", "edge_blocks", "remote_copies"
        self.check({name: cases[name] for name in names}, "v4")
        self.check({"paged": lambda: pallas_library.paged(megacore_mode="kv_head")}, "v4")

    def test_remote_copies_race_only_if_one_really_overtakes(self) -> None:
        def body(x: Any, y: Any, sent: Any, received: Any) -> None:
            @pl.loop(0, len(rows) // 2)
            def _(i: Any) -> None:
                copy = pltpu.make_async_remote_copy(x.at[i], y.at[i], sent, received, (1,))

                @pl.when(jax.lax.axis_index("i") == 0)
                def _() -> None:
                    copy.start()
                    copy.wait_send()

                pl.when(jax.lax.axis_index("i") == 1)(copy.wait_recv)

        rows = np.arange(1024 * 128, dtype="f4").reshape(1024, 1, 128)
        semaphores = [pltpu.SemaphoreType.DMA] * 2
        kernel = pl.pallas_call(body, like(rows[:512]), scratch_shapes=semaphores)
        mesh, spec = jax.sharding.AbstractMesh((2,), ("i",)), jax.P("i")
        sharded = jax.shard_map(kernel, mesh=mesh, in_specs=spec, out_specs=spec, check_vma=False)
        run = functools.partial(tpuvp.run, sharded, rows, topology="2x1")
        np.testing.assert_array_equal(run().outputs[512:], rows[:512])
        with self.assertRaisesRegex(tpuvp.ProgramError, "overtaken"):
            run(options=["--jitter", "1"])

    def test_a_timing_only_run_follows_the_given_lengths(self) -> None:
        case = pallas_library.paged()
        *large, lengths, pages = case.arguments
        timed = functools.partial(tpuvp.run, case.kernel, *like(large), timing_only=True)
        cycles = tpuvp.run(case.kernel, *case.arguments).report["cycles"]
        self.assertEqual(timed(lengths, pages).report["cycles"], cycles)
        self.assertLess(timed(lengths // 2, pages).report["cycles"], cycles)

    def test_a_race_names_its_own_lines_among_equal_operations(self) -> None:
        def body(x: Any, y: Any, buffer: Any, semaphore: Any) -> None:
            pltpu.async_copy(x, buffer, semaphore).wait()
            y[...] = buffer[...]
            copy = pltpu.async_copy(x, buffer, semaphore)
            y[...] = buffer[...]
            copy.wait()

        scratch = [pltpu.VMEM(X.shape, X.dtype), pltpu.SemaphoreType.DMA]
        with self.assertRaisesRegex(tpuvp.ProgramError, "race") as caught:
            tpuvp.run(pl.pallas_call(body, like(X), in_specs=[IN_HBM], scratch_shapes=scratch), X)
        first = body.__code__.co_firstlineno
        self.assertRegex(str(caught.exception), rf"pallas_test.py:{first + 3}: .* writes")
        self.assertRegex(str(caught.exception), rf"pallas_test.py:{first + 4}: .* reads")

    def test_a_wait_for_one_of_two_uneven_copies_orders_neither(self) -> None:
        def body(x: Any, y: Any, buffer: Any, semaphore: Any) -> None:
            parts = pl.ds(0, 4), pl.ds(4, 12)
            first, second = (pltpu.async_copy(x.at[p], buffer.at[p], semaphore) for p in parts)
            first.wait()
            y[...] = buffer[:4]
            second.wait()

        scratch = [pltpu.VMEM(X.shape, X.dtype), pltpu.SemaphoreType.DMA]
        kernel = pl.pallas_call(body, like(X[:4]), in_specs=[IN_HBM], scratch_shapes=scratch)
        with self.assertRaisesRegex(tpuvp.ProgramError, "race on VMEM"):
            tpuvp.run(kernel, X)

    def test_only_a_copy_may_reach_into_a_tile_s_padding(self) -> None:
        def body(start: Any, x: Any, y: Any, *, copies: bool) -> None:
            rows = x.at[pl.ds(start[0], 8)]
            if copies:
                pltpu.sync_copy(rows, y)
            else:
                y[...] = rows[...]

        def run(start: int, *, copies: bool) -> Any:
            specs = [pallas_features.IN_SMEM, pl.BlockSpec()]
            kernel = pl.pallas_call(
                functools.partial(body, copies=copies), like(X[:8]), in_specs=specs
            )
            return tpuvp.run(kernel, np.array([start], "i4"), X[:12]).outputs

        np.testing.assert_array_equal(run(8, copies=True)[:4], X[8:12])
        for start, copies in (9, True), (8, False):
            with self.assertRaisesRegex(tpuvp.ProgramError, "out of range"):
                run(start, copies=copies)

    def test_an_accumulator_that_nothing_clears_gives_nan(self) -> None:
        def body(x: Any, y: Any, count: Any, total: Any) -> None:
            y[...] += x[...]
            total[...] = jnp.minimum(total[...], 1 << 30)
            count[...] = total[...]

        whole = jax.ShapeDtypeStruct(X.shape, "i4")
        scratch = [pltpu.VMEM(X.shape, whole.dtype)]
        result = tpuvp.run(pl.pallas_call(body, (like(X), whole), scratch_shapes=scratch), X)
        np.testing.assert_array_equal(result.outputs[0], np.nan)
        np.testing.assert_array_equal(result.outputs[1], 1 << 30)
        self.assertIn(f"pallas_test.py:{body.__code__.co_firstlineno + 1} reads", result.summary)

    def test_a_block_that_is_its_whole_array_has_one_buffer(self) -> None:
        def body(x: Any, y: Any) -> None:
            y[...] = x[pl.ds(8 * pl.program_id(0), 8)]

        limit = pltpu.CompilerParams(vmem_limit_bytes=X.nbytes + 2 * X[:8].nbytes)
        specs = {
            "in_specs": [pl.BlockSpec(X.shape, lambda i: (0, 0))],
            "out_specs": pl.BlockSpec((8, 128), lambda i: (i, 0)),
        }
        kernel = pl.pallas_call(body, like(X), grid=(2,), compiler_params=limit, **specs)
        np.testing.assert_array_equal(tpuvp.run(kernel, X).outputs, X)

    def test_4_bit_weights_take_half_a_byte_each(self) -> None:
        def body(w: Any, y: Any) -> None:
            y[...] = w[...].astype("f4").sum(0, keepdims=True)

        weights = jax.ShapeDtypeStruct((512, 256), jnp.int4)
        kernel = pl.pallas_call(body, jax.ShapeDtypeStruct((1, 256), "f4"))
        report = tpuvp.run(kernel, weights, timing_only=True).report
        self.assertEqual(report["memories"]["hbm"]["read_bytes"], 512 * 256 // 2)

    def test_a_bare_kernel_has_the_line_that_runs_it(self) -> None:
        with self.assertRaisesRegex(tpuvp.InputError, r"VMEM.*\(at .*pallas_test.py:\d+\)"):
            limit = pltpu.CompilerParams(vmem_limit_bytes=1024)
            tpuvp.run(pl.pallas_call(lambda x, y: None, like(X), compiler_params=limit), X)

    def test_random_bits_are_fair_and_follow_the_seed(self) -> None:
        def body(seeds: Any, y: Any) -> None:
            seed = seeds[pl.program_id(0)]
            pl.when(seed >= 0)(lambda: pltpu.prng_seed(7, seed))
            y[...] = pltpu.prng_random_bits(y.shape)

        result = jax.ShapeDtypeStruct((4, 128, 256), "i4")
        block = pl.BlockSpec((None, 128, 256), lambda i: (i, 0, 0))
        specs = {"in_specs": [pallas_features.IN_SMEM], "out_specs": block}
        kernel = pl.pallas_call(body, result, grid=(4,), **specs)
        first, unseeded, other, again = tpuvp.run(kernel, np.array([0, -1, 1, 0], "i4")).outputs
        np.testing.assert_array_equal(again, first)
        neighbours = (np.roll(first, 1, axis) for axis in (0, 1))
        for words in first, *(first ^ each for each in (unseeded, other, *neighbours)):
            shares = (words.reshape(-1, 1) >> np.arange(32) & 1).mean(0)
            np.testing.assert_allclose(shares, 0.5, atol=5 * 0.5 / np.sqrt(words.size))

    def test_stochastic_rounding_is_unbiased(self) -> None:
        def body(x: Any, bits: Any, y: Any) -> None:
            y[...] = pltpu.stochastic_round(x[...], bits[...], target_dtype=y.dtype)

        for dtype in jnp.bfloat16, jnp.float8_e4m3fn, jnp.float8_e5m2:
            info = jnp.finfo(dtype)
            step, tiny = float(info.eps), max(float(info.smallest_subnormal), 2**-20)
            # A value, and its neighbours in the narrow type.
            rows = [(1 + step / 4, 1, 1 + step), (-2 - step, -2 - 2 * step, -2), (3, 3, 3)]
            rows += [(np.nan,) * 3] + [(-tiny / 8, -tiny, 0)] * (dtype != jnp.bfloat16)
            x, low, high = np.array(rows, "f4").T
            bits = np.tile(np.arange(128, dtype="u4") << (16 - info.nmant), (len(x), 1))
            kernel = pl.pallas_call(body, jax.ShapeDtypeStruct(bits.shape, dtype))
            got = tpuvp.run(kernel, np.tile(x[:, None], 128), bits).outputs.astype("f4")
            np.testing.assert_array_equal([got.min(1), got.mean(1), got.max(1)], [low, x, high])

    def test_a_kernel_sees_the_chip(self) -> None:
        def body(y: Any) -> None:
            y[0] = pltpu.get_tpu_info().vmem_capacity_bytes

        result = jax.ShapeDtypeStruct((1,), "i4")
        kernel = pl.pallas_call(body, result, out_specs=pallas_features.IN_SMEM)
        for kib in 4096, 8192:
            self.assertEqual(tpuvp.run(kernel, overrides={"vmem.size_kib": kib}).outputs, kib << 10)

    def test_only_our_own_export_runs_without_jax(self) -> None:
        kernel = pallas_library.doubling().kernel
        np.testing.assert_array_equal(tpuvp.run(tpuvp.export(kernel, X), X).outputs[0], 2 * X)
        lowered = jax.jit(kernel).trace(X).lower(lowering_platforms=("tpu",))
        with self.assertRaisesRegex(tpuvp.InputError, "tpuvp.export"):
            tpuvp.run(lowered.as_text(), X)
