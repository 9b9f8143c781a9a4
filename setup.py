"""Builds the Cython modules; everything else is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# No -march: kernels choose their instructions at run time. No contraction into fused
# multiply-adds: every instruction set then gives the same bits.
FLAGS = ["-std=c++17", "-O3", "-g0", "-fno-trapping-math", "-fno-math-errno", "-ffp-contract=off"]
# For `make sanitize`. CFLAGS would come before the flags above, and lose to them.
EXTRA_FLAGS = os.environ.get("EXTRA_FLAGS", "").split()

# Paths go through the links in rcnnparse/, so that modules get their installed names.
FOLDERS = [Path("rcnnparse", name) for name in ("text", "parsing", "model", "decoders", "rerank")]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        language="c++",
        include_dirs=[folder.as_posix()],
        depends=[header.as_posix() for header in folder.glob("*.h")],
        extra_compile_args=FLAGS + EXTRA_FLAGS,
        extra_link_args=EXTRA_FLAGS,
    )
    for folder in FOLDERS
    for source in sorted(folder.glob("*.pyx"))
]
# Cython's memory-view support is compiled once, not into every module.
SHARED = "rcnnparse._cython"
extensions.append(Extension(SHARED, ["build/cython/_cython.c"], extra_compile_args=["-O2", "-g0"]))
Path("build/cython").mkdir(parents=True, exist_ok=True)

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "auto_pickle": False,
            "binding": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
