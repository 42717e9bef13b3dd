"""Runs clang-tidy on the given C++ files, except those that it has already passed as they are.

clang-tidy takes many seconds for each file that includes MLIR. A clean result is remembered under
a hash of all that it depends on, so whatever is new or changed is checked, in any clone.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "aotc" / "tidy"
TIDY = ["clang-tidy-22", "-p", str(BUILD), "--quiet", "--warnings-as-errors=*"]
JOBS = 2


def read_compile_commands() -> dict[Path, list[list[str]]]:
    commands: dict[Path, list[list[str]]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        commands.setdefault(Path(entry["file"]).resolve(), []).append(shlex.split(entry["command"]))
    return commands


def source_expander(compile_command: list[str]) -> list[str]:
    """A command that prints the file with its includes pasted in.

    Unlike plain preprocessing this keeps comments and macros, which clang-tidy reads too.
    """
    words = list(compile_command)
    if "-include-pch" in words:  # its source is included as well, and is what gets pasted
        at = words.index("-include-pch")
        del words[at - 1 : at + 3]
    words[words.index("-o") + 1] = "-"
    words[words.index("-c")] = "-E"
    return [*words, "-frewrite-includes", "-w"]


def fingerprint(source: Path, commands: list[list[str]]) -> str:
    digest = hashlib.sha256()
    queries = [[*TIDY, "--version"], [*TIDY, "--dump-config", str(source)]]
    for query in queries + [source_expander(command) for command in commands]:
        answer = subprocess.run(query, cwd=BUILD, stdout=subprocess.PIPE, check=True).stdout
        digest.update((shlex.join(query).encode() + answer).replace(bytes(ROOT), b""))
    return digest.hexdigest()


def check(source: Path, commands: list[list[str]]) -> str:
    # For a file outside the build clang-tidy guesses the flags, so there is nothing to hash.
    record = CACHE / fingerprint(source, commands) if commands else None
    if record and record.exists():
        return "unchanged"
    tidy = subprocess.run([*TIDY, str(source)], capture_output=True, text=True, check=False)
    if tidy.returncode:
        print(tidy.stdout + tidy.stderr, flush=True)
        return "failed"
    if record and record.name == fingerprint(source, commands):  # unless edited meanwhile
        record.touch()
    return "passed"


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    commands = read_compile_commands()
    sources = [Path(argument).resolve() for argument in sys.argv[1:]]
    with ThreadPoolExecutor(JOBS) as pool:
        outcomes = list(pool.map(lambda source: check(source, commands.get(source, [])), sources))
    counts = (f"{kind}: {outcomes.count(kind)}" for kind in ("passed", "unchanged", "failed"))
    print(f"clang-tidy on {len(sources)} files ({', '.join(counts)})")
    return int("failed" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
