"""Pallas kernels, as JAX lowers them for a TPU."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import jax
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
