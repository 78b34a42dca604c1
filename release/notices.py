"""Prints the licences of the crates that are compiled into the command, the Python module and the component.

Most of them ask that their text goes with every copy of a binary.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LICENCE_NAMES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def linked_crates(package: str, target: str) -> set[str]:
    """Returns each as `NAME vVERSION`."""
    flags = ["--edges=normal,no-proc-macro", "--prefix=none"]
    tree = cargo("tree", f"--package={package}", f"--target={target}", *flags)
    return {" ".join(line.split()[:2]) for line in tree.splitlines()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", help="the Rust target that the command is built for")
    native = parser.parse_args().target
    builds = {"memwit": native, "memwit-python": native, "memwit-guest": "wasm32-unknown-unknown"}
    linked = {crate for package, target in builds.items() for crate in linked_crates(package, target)}
    filters = [f"--filter-platform={target}" for target in set(builds.values())]

    lines = ["memwit holds these crates, whose source is on crates.io. Their licence files follow.", ""]
    crates_by_text: dict[str, list[str]] = defaultdict(list)
    for package in json.loads(cargo("metadata", "--format-version=1", *filters))["packages"]:
        crate = f"{package['name']} v{package['version']}"
        # The project's own crates have no source.
        if crate not in linked or package["source"] is None:
            continue
        lines.append(f"{crate}: {package['license']}")
        for file in sorted(Path(package["manifest_path"]).parent.iterdir()):
            if file.is_file() and file.name.upper().startswith(LICENCE_NAMES):
                crates_by_text[file.read_text(encoding="utf-8", errors="replace").strip()].append(crate)
    for text, crates in crates_by_text.items():
        lines += ["", "=" * 80, ", ".join(crates), "", text]
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    main()
