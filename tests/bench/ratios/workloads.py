"""The programs that ratios.py times. Each function writes one into the current folder, and returns
the words that follow `tpuvp run`."""

import json
import math
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
Words = list[str]

ACTIVATIONS = "tensor<256x512xbf16>"
WEIGHTS = "tensor<512x512xbf16>"


def model(text: str) -> str:
    Path("model.mlir").write_text(text)
    return "model.mlir"


def timing_only(text: str) -> Words:
    return [model(text), "--chip", "v5p", "--timing-only"]


def matmul_text(m: int, side: int) -> str:
    rows, square = f"tensor<{m}x{side}xbf16>", f"tensor<{side}x{side}xbf16>"
    return f"""module @matmul {{
  func.func public @main(%a: {rows}, %b: {square}) -> {rows} {{
    %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : ({rows}, {square}) -> {rows}
    return %c : {rows}
  }}
}}
"""


def matmul(m: int) -> Words:
    return timing_only(matmul_text(m, 4096))


def matmul_with_values(m: int, side: int = 4096) -> Words:
    return [model(matmul_text(m, side))]


def llama_prefill(layers: int) -> Words:
    llama = HERE.parents[2] / "scenarios/transformers/llama3_8b.json"
    return [str(llama), "--chip", "v5p", "--timing-only", "-Dtokens=2048", f"-Dlayers={layers}"]


def llama_70b_step() -> Words:
    """Five sequences a chip, with room in HBM for what real jobs keep on the host."""
    config = json.loads((HERE.parents[2] / "scenarios/transformers/llama3_8b.json").read_text())
    config.update(num_hidden_layers=80, hidden_size=8192, intermediate_size=28672,
                  num_attention_heads=64)
    Path("config.json").write_text(json.dumps(config))
    return ["config.json", "--chip", "v6e", "--topology", "16x16", "--set", "hbm.size_mib=262144",
            "--timing-only", "--fast", "-Dphase=train", "-Dbatch=1280", "-Dtokens=8192",
            "-Dfsdp=256"]


def dense_layer(source: str, result: str) -> str:
    return f"""
    {result}_sum = stablehlo.dot_general {source}, %w, contracting_dims = [1] x [0]
        : ({ACTIVATIONS}, {WEIGHTS}) -> {ACTIVATIONS}
    {result} = stablehlo.tanh {result}_sum : {ACTIVATIONS}"""


def dense_model(body: str, result: str) -> Words:
    return timing_only(f"""module @dense {{
  func.func public @main(%x0: {ACTIVATIONS}, %w: {WEIGHTS}) -> {ACTIVATIONS} {{{body}
    return {result} : {ACTIVATIONS}
  }}
}}
""")


def unrolled_layers(layers: int) -> Words:
    body = "".join(dense_layer(f"%x{i}", f"%x{i + 1}") for i in range(layers))
    return dense_model(body, f"%x{layers}")


def loop(iterations: int) -> Words:
    return dense_model(f"""
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %y:2 = stablehlo.while(%i = %zero, %x = %x0) : tensor<i32>, {ACTIVATIONS}
    cond {{
      %end = stablehlo.constant dense<{iterations}> : tensor<i32>
      %more = stablehlo.compare LT, %i, %end, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    }} do {{{dense_layer("%x", "%next")}
      %one = stablehlo.constant dense<1> : tensor<i32>
      %j = stablehlo.add %i, %one : tensor<i32>
      stablehlo.return %j, %next : tensor<i32>, {ACTIVATIONS}
    }}""", "%y#1")


def all_reduce(mib: int, shape: tuple[int, int, int], group_size: int) -> Words:
    """On v4, in groups of consecutive chips."""
    chips = math.prod(shape)
    groups = [list(range(first, first + group_size)) for first in range(0, chips, group_size)]
    own, whole = (f"tensor<{1024 * mib * count}x256xf32>" for count in (1, chips))
    sharding = '[<@mesh, [{"chip"}, {}]>]'
    text = f"""module @all_reduce attributes {{mhlo.num_partitions = {chips} : i32}} {{
  sdy.mesh @mesh = <["chip"={chips}]>
  func.func public @main(%x: {whole}) -> {whole} {{
    %y = sdy.manual_computation(%x) in_shardings={sharding} out_shardings={sharding}
        manual_axes={{"chip"}} (%own: {own}) {{
      %all = "stablehlo.all_reduce"(%own) <{{
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids,
        replica_groups = dense<{groups}> : tensor<{len(groups)}x{group_size}xi64>}}> ({{
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %sum = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %sum : tensor<f32>
      }}) : ({own}) -> {own}
      sdy.return %all : {own}
    }} : ({whole}) -> {whole}
    return %y : {whole}
  }}
}}
"""
    return [model(text), "--chip", "v4", "--topology", "x".join(map(str, shape)), "--timing-only"]


def scalar(rounds: int) -> Words:
    subprocess.run(["riscv64-unknown-elf-gcc", "-O2", "-march=rv64im", "-mabi=lp64", "-mno-relax",
                    "-ffreestanding", "-nostdlib", "-Wl,--no-warn-rwx-segments",
                    f"-DROUNDS={rounds}", HERE / "scalar.c", "-o", "scalar.elf"], check=True)
    return ["scalar.elf"]
