"""A model compiled by aotc, linked into a shared object and called as the peers are."""

import ctypes
import re
import time
from dataclasses import dataclass
from pathlib import Path

from engine import (
    SOURCES,
    Arrays,
    CheckedLibrary,
    Engine,
    address,
    aligned_bytes,
    build_library,
    make_buffers,
    run_tool,
)

RUNTIME = SOURCES.parents[1] / "runtime"


@dataclass
class CompiledModel:
    engine: Engine
    compile_seconds: float
    arena_bytes: int


@dataclass
class Compiler:
    path: Path
    flags: list[str]
    threads: int

    def load(self, model: Path, inputs: Arrays, expected: Arrays, scratch: Path) -> CompiledModel:
        inputs, outputs = make_buffers(inputs, expected)
        tensors = [*inputs, *outputs]
        flags = [] if any(flag.startswith("--cpu") for flag in self.flags) else ["--cpu", "native"]
        sources = [SOURCES / "aotc_glue.c", scratch / "model.o", f"-I{scratch}", "-lm"]
        sources.append("-DTENSORS=" + ",".join(f"tensors[{i}]" for i in range(len(tensors))))
        if self.threads > 1:
            flags += ["--threads", self.threads]
            pool = self.path.parents[1] / "runtime/libaotcRuntime.a"  # of the same build
            sources += [f"-DTHREADS={self.threads}", f"-I{RUNTIME}", pool, "-pthread"]

        start = time.perf_counter()
        run_tool(self.path, model, "-o", scratch / "model.o", *flags, *self.flags)
        compile_seconds = time.perf_counter() - start

        entry = re.search(r"(model_\w+)_in_arena", (scratch / "model.h").read_text())[1]
        sources.append(f"-DENTRY={entry}")
        library = build_library(scratch / "model.so", *sources)
        size = ctypes.c_size_t.in_dll(library, "arena_size").value
        arena = aligned_bytes(size, ctypes.c_size_t.in_dll(library, "arena_alignment").value)
        CheckedLibrary(library).prepare(address(arena))
        pointers = (ctypes.c_void_p * len(tensors))(*map(address, tensors))
        engine = Engine(library.run, [address(arena), pointers], outputs, inputs)
        return CompiledModel(engine, compile_seconds, size)
