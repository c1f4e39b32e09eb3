"""Prints the least processor time of three 4096-cubed sgemms, and the kernel OpenBLAS chose."""

import array
import ctypes
import os
import time

SIDE = 4096
ROW_MAJOR = 101
NO_TRANSPOSE = 111


def main() -> None:
    # A setting that names an older kernel would flatter every ratio.
    for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[name]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    blas = ctypes.CDLL("libopenblas.so.0")
    blas.openblas_get_corename.restype = ctypes.c_char_p
    matrices = [array.array("f", [1]) * SIDE**2 for _ in range(3)]
    a, b, c = (ctypes.c_void_p(matrix.buffer_info()[0]) for matrix in matrices)
    seconds = []
    for _ in range(3):
        start = time.process_time()
        blas.cblas_sgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, SIDE, SIDE, SIDE,
                         ctypes.c_float(1), a, SIDE, b, SIDE, ctypes.c_float(0), c, SIDE)
        seconds.append(time.process_time() - start)
    print(min(seconds), blas.openblas_get_corename().decode())


if __name__ == "__main__":
    main()
