"""notices.py PACKAGE FEATURES TARGET...: prints the licence notices of all that a native library links.

It fails for a crate whose licence it cannot give the text of.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|notice|copyright", re.IGNORECASE)

# For crates that are published with no licence file. Of a choice, the first that is here is taken.
STANDARD_TEXTS = {"Apache-2.0": ROOT / "LICENSE-APACHE", "MPL-2.0": HERE / "MPL-2.0.txt", "MIT": ROOT / "LICENSE-MIT"}

PREFACE = """melwright's native library contains the software below. An app that ships it has to pass these notices on.

The crates under MPL-2.0 are unchanged. Their source is that of the version named here, which `cargo` fetches, and is
also in the repository named here.

Rust's standard library (MIT OR Apache-2.0), Copyright (c) The Rust Project Contributors
LLVM's libunwind and compiler-rt (Apache-2.0 WITH LLVM-exception)"""


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked_crates(package: str, features: str, targets: list[str]) -> list[dict[str, Any]]:
    selection = ["-p", package, "--no-default-features", "--features", features]
    selection += [f"--target={target}" for target in targets]
    tree = cargo("tree", "--quiet", *selection, "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    platforms = [f"--filter-platform={target}" for target in targets]
    known = json.loads(cargo("metadata", "--quiet", "--format-version", "1", "--all-features", *platforms))["packages"]
    crates = [crate for crate in known if (crate["name"], "v" + crate["version"]) in linked and crate["source"]]
    return sorted(crates, key=lambda crate: (crate["name"], crate["version"]))


def licence_texts(crate: dict[str, Any]) -> list[str]:
    folder = Path(crate["manifest_path"]).parent
    found = [path for path in sorted(folder.iterdir()) if LICENCE_FILE.match(path.name)]
    files = [file for path in found for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
    if files:
        return [file.read_text(encoding="utf-8", errors="replace") for file in files]
    choices = re.split(r" OR |\s*/\s*", crate["license"] or "")
    for name, file in STANDARD_TEXTS.items():
        if name in choices:
            holders = ", ".join(crate["authors"]) or f"the authors of {crate['name']}"
            return [re.sub(r"Copyright \(c\) .*melwright.*", f"Copyright (c) {holders}", file.read_text("utf-8"))]
    sys.exit(f"{crate['name']} has no licence file, and there is no text here for {crate['license']}")


def main() -> None:
    package, features, *targets = sys.argv[1:]
    apache = STANDARD_TEXTS["Apache-2.0"].read_text("utf-8")
    users: defaultdict[str, list[str]] = defaultdict(list, {apache.strip(): ["Rust's standard library", "LLVM"]})
    lines = [PREFACE]
    for crate in linked_crates(package, features, targets):
        lines.append(f"{crate['name']} {crate['version']} ({crate['license']}) {crate['repository'] or ''}".rstrip())
        for text in licence_texts(crate):
            users[text.strip()].append(crate["name"])
    for text, names in users.items():
        lines += ["", "=" * 80, "For " + ", ".join(names), "=" * 80, "", text]
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    main()
