"""Builds the Cython modules, and maps the top-level folders. The rest is in pyproject.toml."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from functools import cache
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# No -march: kernels choose their instructions at run time. No contraction into fused
# multiply-adds: every instruction set then gives the same bits.
FLAGS = ["-std=c++17", "-O3", "-g0", "-fno-trapping-math", "-fno-math-errno", "-ffp-contract=off"]
FLAGS += ["-fwrapv"]  # Python's own flags have it, but a user's CFLAGS would replace them
FLAGS += ["-Wno-invalid-offsetof", "-Wno-unused-function"]  # both are of Cython's own code
# For `make sanitize`. CFLAGS would come before the flags above, and lose to them.
EXTRA_FLAGS = os.environ.get("EXTRA_FLAGS", "").split()
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,
    # Signatures that `inspect` can read, for `help` and stubtest.
    "embedsignature": True,
    "embedsignature.format": "clinic",
}
# Cython's memory-view support is compiled once, not into every module.
SHARED = "rcnnparse._cython"
# These top-level folders install inside rcnnparse.
LINKED = ("decoders", "rerank")
# Kernels that an older compiler, or its assembler alone, may lack: a target and an instruction.
OPTIONAL_KERNELS = {
    "AVX_VNNI": ("avxvnni", "%{vex%} vpdpbusd %%ymm0, %%ymm1, %%ymm2"),
    "AVX512_VNNI": ("avx512vnni", "vpdpbusd %%zmm0, %%zmm1, %%zmm2"),
    "ARM_DOT": ("arch=armv8.2-a+dotprod", "sdot v0.4s, v1.16b, v2.16b"),
}
IS_WINDOWS = sysconfig.get_platform() == "win-amd64"  # the target, which need not be this machine
# Without the last flag, Zig forbids AVX-512's registers even to a kernel that asks for them.
ZIG = [sys.executable, "-m", "ziglang", "c++", "-target", "x86_64-windows-gnu", "-mevex512"]
JOBS = os.cpu_count() or 1


def source_roots() -> list[Path]:
    """The folders in which Cython finds each module at the path that its installed name gives.

    The links in rcnnparse/ see to that. An sdist has none, and a zip archive or a checkout without
    symbolic links has text files in their place, so there copies stand in.
    """
    if all(Path("rcnnparse", name).is_dir() for name in LINKED):
        return [Path()]
    copies = Path("build", "sources")
    shutil.rmtree(copies, ignore_errors=True)
    for name in LINKED:
        # Copies keep their dates, so unchanged modules are not built again.
        shutil.copytree(name, copies / "rcnnparse" / name, ignore=shutil.ignore_patterns("*.so"))
    return [Path(), copies]


@cache
def lacking_kernels() -> list[tuple[str, None]]:
    """A macro for each kernel that this toolchain cannot build."""
    compiler = shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX"))
    macros = []
    for name, (target, instruction) in OPTIONAL_KERNELS.items():
        source = f'__attribute__((target("{target}"))) void f() {{ asm("{instruction}" ::); }}'
        with tempfile.TemporaryDirectory() as folder:
            command = [*compiler, "-Werror", "-c", "-x", "c++", "-", "-o", f"{folder}/probe.o"]
            if subprocess.run(command, input=source.encode(), capture_output=True).returncode:
                macros.append((f"RCNN_WITHOUT_{name}", None))
    return macros


def extension(source: Path, root: Path) -> Extension:
    return Extension(
        ".".join(source.relative_to(root).with_suffix("").parts),
        [source.as_posix()],
        language="c++",
        include_dirs=[source.parent.as_posix()],
        depends=[header.as_posix() for header in source.parent.glob("*.h")],
        define_macros=[] if IS_WINDOWS else lacking_kernels(),
        extra_compile_args=FLAGS + EXTRA_FLAGS,
        extra_link_args=EXTRA_FLAGS,
    )


def compiled_modules() -> list[Extension]:
    roots = source_roots()
    modules = [
        extension(source, root)
        for root in roots
        # A recursive pattern does not follow the links, unless it starts below them.
        for source in sorted(root.glob("rcnnparse/*/**/*.pyx"))
    ]
    Path("build/cython").mkdir(parents=True, exist_ok=True)
    shared = Extension(SHARED, ["build/cython/_cython.c"], extra_compile_args=["-O2", "-g0"])
    return cythonize(
        [shared, *modules],
        build_dir="build/cython",
        include_path=list(map(str, roots)),
        shared_utility_qualified_name=SHARED,
        compiler_directives=DIRECTIVES,
        nthreads=JOBS,
    )


class BuildWithZig(build_ext):
    """For Windows, by the Clang in pip's `ziglang`.

    MSVC lacks the kernels' vector extensions, and GCC misaligns their spills there.
    """

    def build_extension(self, extension: Extension) -> None:
        output = Path(self.get_ext_fullpath(extension.name))
        output.parent.mkdir(parents=True, exist_ok=True)
        # Zig puts an import library beside the module.
        linked = Path(self.build_temp, extension.name, output.name)
        linked.parent.mkdir(parents=True, exist_ok=True)
        version = sysconfig.get_config_var("py_version_nodot")
        includes = [f"-I{folder}" for folder in (*self.include_dirs, *extension.include_dirs)]
        libraries = [*(f"-L{folder}" for folder in self.library_dirs), f"-lpython{version}"]
        inputs = [*includes, *extension.extra_compile_args, *extension.sources, *libraries]
        subprocess.run([*ZIG, "-shared", "-s", "-DMS_WIN64", *inputs, "-o", linked], check=True)
        shutil.copyfile(linked, output)


def packages() -> list[str]:
    linked = find_packages(include=[f"{name}*" for name in LINKED])
    return sorted({*find_packages(include=["rcnnparse*"]), *(f"rcnnparse.{p}" for p in linked)})


# Cython's worker processes may import this file.
if __name__ == "__main__":
    setup(
        packages=packages(),
        package_dir={f"rcnnparse.{name}": name for name in LINKED},
        # make compiles in place while pip installs the rest.
        ext_modules=[] if os.environ.get("RCNNPARSE_SKIP_COMPILING") else compiled_modules(),
        cmdclass={"build_ext": BuildWithZig if IS_WINDOWS else build_ext},
        options={"build_ext": {"parallel": JOBS}},
    )
