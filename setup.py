"""Compile the kernels, and install configs/ and data/ inside the package."""

import os
import platform
import re
import sysconfig
from itertools import chain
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


def in_single_precision(root: Path = Path("build", "single")) -> Path:
    """Copy the kernels' source to `root`, with floats for the doubles of their formulas."""
    for path in chain.from_iterable(map(Path("bfit").rglob, ("*.px[di]", "*_single.pyx", "__init__.py"))):
        text, copy = path.read_text(encoding="utf-8"), root / path
        text = re.sub(r"\bdouble\b", "float", text) if path.suffix == ".pxd" else text
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not copy.exists() or copy.read_text(encoding="utf-8") != text:
            copy.write_text(text, encoding="utf-8")
    return root


def extension(name: str, flags: list[str], macros: list[tuple[str, str]] | None = None) -> Extension:
    root = in_single_precision() if name.endswith("_single") else Path()
    source = root.joinpath(*name.split(".")).with_suffix(".pyx").as_posix()
    return Extension(name, [source], extra_compile_args=VECTORISE + flags, define_macros=macros)


def kernels(name: str, flags: list[str], lanes: int) -> Extension:
    # GCC would unroll a short loop over the lanes, and then leave it scalar.
    flags = COMPLEX + flags + ["--param=max-completely-peel-times=2"] * (lanes <= 16)
    return extension(f"bfit.physics.kernels._{name}", flags, [*INLINE_ALL, ("LANES", str(lanes))])


extensions = [
    *(extension(".".join(path.with_suffix("").parts), []) for path in sorted(Path("bfit").glob("*/*.pyx"))),
    kernels("baseline", [], 32),
]
if platform.machine() == "x86_64" and "universal" not in sysconfig.get_platform():
    # Each is imported only on a CPU that has its instructions.
    avx2 = ["-mavx2", "-mfma"]
    avx512 = [*avx2, "-mavx512f", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]
    single = ["-fsingle-precision-constant"]
    extensions += [
        kernels("avx2", avx2, 32),
        kernels("avx2_single", avx2 + single, 64),
        kernels("avx2_narrow", avx2, 4),
        kernels("avx512", avx512, 32),
        kernels("avx512_single", avx512 + single, 64),
    ]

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
