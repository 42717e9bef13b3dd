"""Check that each atomic in a header orders at least as strongly as LLVM's own lowering.

Usage: compare_orderings.py HEADER

Clang compiles the header twice for each CPU: as it is, and with the compiler's builtins in place
of the described sequences. The two are compared by their barriers and the kinds of their accesses.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Rules(NamedTuple):
    """Regular expressions for an architecture's instructions. Lists go from weak to strong."""

    reads: list[str]
    writes: list[str]
    barriers: list[str]


X86 = Rules(
    reads=[r"movq .*\(.*, %|xadd|cmpxchg", "xchg|lock"],
    writes=[r"movq .*, .*\(|xadd|cmpxchg", "xchg|lock"],
    barriers=["mfence"],
)
LSE = "(ldadd|swp|cas)"
AARCH64 = Rules(
    reads=[rf"(ldx?r|{LSE}l?) ", "ldapr ", rf"(ldax?r|{LSE}al?) "],
    writes=[rf"(stx?r|{LSE}a?) ", rf"(stlx?r|{LSE}a?l) "],
    barriers=["dmb ishld", "dmb ish$"],
)
ARM = Rules(reads=["ldr(ex)? "], writes=["str(ex)? "], barriers=["dmb ish$", "dmb sy"])
POWER = Rules(
    reads=["ld(arx)? "],
    writes=[r"std(cx\.)? "],
    barriers=["isync", "lwsync", "(hw)?sync"],
)

# A triple and a CPU for each family of sequences.
CPUS = [
    ("x86_64-linux-gnu", "-march=x86-64", X86),
    ("aarch64-linux-gnu", "-mcpu=cortex-a53 -mno-outline-atomics", AARCH64),
    ("aarch64-linux-gnu", "-mcpu=cortex-a76", AARCH64),
    ("arm-linux-gnueabihf", "-mcpu=cortex-a7", ARM),
    ("arm-none-eabi", "-mcpu=cortex-m4", ARM),
    ("arm-none-eabi", "-mcpu=cortex-m0", ARM),
    ("powerpc64le-linux-gnu", "-mcpu=pwr8", POWER),
    ("powerpc64-linux-gnu", "-mcpu=pwr8", POWER),
]
# LLVM calls a library on ARMv6-M, so the next CPU up stands in for it.
REFERENCE_CPUS = {"-mcpu=cortex-m0": "-mcpu=cortex-m3"}


class Strength(NamedTuple):
    barrier_before: int
    read: int
    write: int
    barrier_after: int


def compile_functions(header: Path, triple: str, flags: str) -> dict[str, list[str]]:
    """The instructions and labels of each atomic function."""
    names = sorted(set(re.findall(r"aotc_atomic_\w+", header.read_text())))
    source = f'#include "{header}"\nvoid *keep[] = {{{", ".join(names)}}};'
    command = (
        f"clang --target={triple} {flags} -O2 -fomit-frame-pointer -ffreestanding -S -xc - -o -"
    )
    assembly = subprocess.check_output(command.split(), input=source, text=True)
    functions = {}
    for name in names:
        body = assembly.split(f"\n{name}:")[1].split(".Lfunc_end")[0]
        lines = (" ".join(re.split(r"//|@|# ", line)[0].split()) for line in body.splitlines())
        functions[name] = [line for line in lines if line]
    return functions


def rank(lines: list[str], patterns: list[str]) -> int:
    """The place, from 1, of the strongest pattern that any line matches; 0 if none does."""
    places = (
        place
        for place, pattern in enumerate(patterns, 1)
        if any(re.match(pattern, line) for line in lines)
    )
    return max(places, default=0)


def positions(lines: list[str], patterns: list[str]) -> list[int]:
    return [index for index, line in enumerate(lines) if rank([line], patterns)]


def strength(lines: list[str], rules: Rules, first: int, last: int) -> Strength:
    return Strength(
        rank(lines[:first], rules.barriers),
        rank(lines, rules.reads),
        rank(lines, rules.writes),
        rank(lines[last:], rules.barriers),
    )


def required(name: str, lines: list[str], rules: Rules) -> Strength:
    """LLVM may put a barrier on one path alone, so any barrier on a side of the write counts."""
    access = (positions(lines, rules.writes) or positions(lines, rules.reads))[0]
    needed = strength(lines, rules, access, access)
    return needed._replace(read=0) if "store" in name else needed


def provided(lines: list[str], rules: Rules) -> Strength:
    """Only a barrier outside all accesses and branch targets is sure to be on every path."""
    inside = positions(lines, [*rules.reads, *rules.writes, r"\.Ltmp\d+:"])
    return strength(lines, rules, inside[0], inside[-1])


def main() -> None:
    header = Path(sys.argv[1]).resolve()
    faults = []
    compared = 0
    for triple, cpu, rules in CPUS:
        ours = compile_functions(header, triple, cpu)
        reference = f"{REFERENCE_CPUS.get(cpu, cpu)} -DAOTC_BUILTIN_ATOMICS"
        for name, lines in compile_functions(header, triple, reference).items():
            have, need = provided(ours[name], rules), required(name, lines, rules)
            compared += 1
            if any(got < wanted for got, wanted in zip(have, need, strict=True)):
                faults.append(f"{name} for {triple} {cpu} has {have}, but LLVM's has {need}")
    if faults:
        sys.exit("\n".join(faults))
    print(f"{compared} sequences order at least as strongly as LLVM's")


if __name__ == "__main__":
    main()
