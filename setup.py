"""Compile the kernels, and install configs/ and data/ inside the package."""

import os
import platform
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_namespace_packages, setup

# These let the compiler turn a loop over points into SIMD code. None of them reorders a sum.
# At -O3, GCC fuses neighbouring loops first and then leaves them scalar.
VECTORISE = [
    "-O2",
    "-g0",
    "-ftree-vectorize",
    "-funroll-loops",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-wrapv",
]
# Cython multiplies a real by a complex number as (x + 0i) z; these drop the products with that zero.
COMPLEX = ["-fno-signed-zeros", "-ffinite-math-only"]
INLINE_ALL = [("CYTHON_CCOMPLEX", "0"), ("CYTHON_INLINE", "inline __attribute__((always_inline))")]


def extension(name: str, flags: list[str], macros: list[tuple[str, str]] | None = None) -> Extension:
    source = name.replace(".", "/") + ".pyx"
    return Extension(name, [source], extra_compile_args=VECTORISE + flags, define_macros=macros)


extensions = [
    *(extension(".".join(path.with_suffix("").parts), []) for path in sorted(Path("bfit").glob("*/*.pyx"))),
    extension("bfit.physics.kernels._baseline", COMPLEX, INLINE_ALL),
]
if platform.machine() == "x86_64" and "universal" not in sysconfig.get_platform():
    # Each is imported only on a CPU that has its instructions.
    avx2 = [*COMPLEX, "-mavx2", "-mfma"]
    avx512 = [*avx2, "-mavx512f", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]
    extensions.append(extension("bfit.physics.kernels._avx2", avx2, INLINE_ALL))
    extensions.append(extension("bfit.physics.kernels._avx512", avx512, INLINE_ALL))

shipped = {f"bfit.shipped.{folder}": folder for folder in ("configs", "data")}
setup(
    packages=[*find_namespace_packages(include=["bfit", "bfit.*"], exclude=["*.__pycache__"]), *shipped],
    package_dir=shipped,
    package_data={"": ["*.pyx", "*.pxd", "*.pxi", "*.pyi", "*.html"]}
    | {name: ["**/*.yaml", "**/*.py"] for name in shipped},
    include_package_data=False,
    options={"build_ext": {"parallel": os.cpu_count()}},
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
        },
    ),
)
