"""llvm-mca's cycles for each multiplying inner loop of an arm64 build: `arm_cycles.py BINARY [NAME_PART...]`.

The binary keeps its symbols, as those of the profile `dist` do. A share is the cycles that the loop's multiply-adds
would take by themselves, over those of the whole loop. The models know no caches, so these are not times.
It needs Debian's llvm-22: the models of version 14 stand in for several cores without a word.
"""

import re
import subprocess
import sys
from collections.abc import Iterator

MULTIPLIES = ("fmla", "fmls", "sdot", "smmla", "smlal", "smlal2")
# In order, then out of order. The first two have no `smmla`.
CORES, MATRIX_CORES = ("cortex-a55", "neoverse-n1"), ("cortex-a510", "neoverse-n2")
FEWEST_MULTIPLIES, ITERATIONS = 16, 100
INSTRUCTION = re.compile(r"\s+([0-9a-f]+):\s+(\S+)\s*([^<]*?)\s*(<.*|//.*)?")


def functions(binary: str) -> Iterator[tuple[str, list[tuple[int, str, str]]]]:
    """Each with its instructions: the address, the name and the operands."""
    dump = ["llvm-objdump-22", "--disassemble", "--demangle", "--no-show-raw-insn", "--mattr=+dotprod,+i8mm", binary]
    for text in subprocess.check_output(dump, text=True).split("\n\n"):
        head, *lines = text.strip("\n").splitlines() or [""]
        if named := re.fullmatch(r"[0-9a-f]+ <(.*)>:", head):
            found = filter(None, map(INSTRUCTION.fullmatch, lines))
            yield named[1], [(int(it[1], 16), it[2], it[3]) for it in found]


def inner_loops(instructions: list[tuple[int, str, str]]) -> Iterator[list[str]]:
    """Those with no other branch in them, and without their own."""
    straight: list[tuple[int, str]] = []
    for address, name, operands in instructions:
        if not re.fullmatch(r"b|bl|br|blr|ret|b\.\w+|[ct]bn?z", name):
            straight.append((address, f"{name} {operands}"))
            continue
        target = re.search(r"0x([0-9a-f]+)$", operands)
        if target and int(target[1], 16) in dict(straight):
            yield [text for at, text in straight if at >= int(target[1], 16)]
        straight = []


def cycles(loop: list[str], core: str) -> float:
    command = ["llvm-mca-22", "-mtriple=aarch64", f"-mcpu={core}", "-mattr=+dotprod", f"-iterations={ITERATIONS}"]
    report = subprocess.run(command, input="\n".join(loop), capture_output=True, text=True, check=True).stdout
    return int(re.findall(r"Total Cycles:\s+(\d+)", report)[0]) / ITERATIONS


def peak_cycles(multiplies: list[str], core: str) -> float:
    """With a sum of its own for each, so that none waits for another."""
    apart = [
        re.sub(r" v\d+", f" v{index % 28}", re.sub(r"v\d+", "v30", it), count=1) for index, it in enumerate(multiplies)
    ]
    by_halves = [re.sub(r"v30(\.h\[)", r"v15\1", it.replace(" v15.", " v29.")) for it in apart]
    return cycles(by_halves, core)


def main(binary: str, *wanted: str) -> None:
    for function, instructions in functions(binary):
        name = re.sub(r"melwright::|runtime::|signal::|ops::|simd::apart::|::h[0-9a-f]{16}.*", "", function)
        for loop in inner_loops(instructions) if not wanted or any(part in name for part in wanted) else ():
            multiplies = [text for text in loop if text.split()[0] in MULTIPLIES]
            if len(multiplies) < FEWEST_MULTIPLIES:
                continue
            kind = multiplies[0].split()[0]
            line = f"{name[:44]:44} {len(multiplies):3} {kind:6} of {len(loop) + 1:3}"
            for core in MATRIX_CORES if kind == "smmla" else CORES:
                taken = cycles(loop, core)
                line += f"   {core:11} {taken:6.1f} cycles, {peak_cycles(multiplies, core) / taken:4.0%}"
            print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
