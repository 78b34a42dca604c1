"""Packs a built memwit command as a wheel and as an npm package, and the Python library as a wheel.

The command's packages hold no code but the binary. An installer therefore puts the binary itself on
PATH, and a hook starts no interpreter.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["workspace"]["package"]
# The name `memwit` belongs to the libraries.
NAME = "memwit-cli"
SUMMARY = "The memwit command: memory for AI agents"
README = f"""\
# {NAME}

This package holds the `memwit` command, which gives coding agents a memory that outlasts a session.

```sh
cd your-project
memwit install
memwit --help
```

To use memwit from a program, install the library, whose package is named `memwit`.
"""


@dataclass(frozen=True)
class Platform:
    """What the installers call one of Rust's targets."""

    wheel_tag: str
    npm_os: str
    npm_cpu: str


PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("manylinux_2_17_x86_64", "linux", "x64"),
    "aarch64-unknown-linux-gnu": Platform("manylinux_2_17_aarch64", "linux", "arm64"),
    "x86_64-apple-darwin": Platform("macosx_11_0_x86_64", "darwin", "x64"),
    "aarch64-apple-darwin": Platform("macosx_11_0_arm64", "darwin", "arm64"),
    "x86_64-pc-windows-msvc": Platform("win_amd64", "win32", "x64"),
}


def copy_into(folder: Path, files: list[Path]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copy(file, folder)


def write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def pack_wheel(binary: Path, licences: list[Path], platform: Platform, stage: Path, out: Path) -> None:
    stem = f"{NAME.replace('-', '_')}-{PROJECT['version']}"
    info = stage / f"{stem}.dist-info"
    copy_into(stage / f"{stem}.data" / "scripts", [binary])
    copy_into(info / "licenses", licences)
    write_lines(
        info / "METADATA",
        [
            "Metadata-Version: 2.4",
            f"Name: {NAME}",
            f"Version: {PROJECT['version']}",
            f"Summary: {SUMMARY}",
            f"Keywords: {','.join(PROJECT['keywords'])}",
            f"License-Expression: {PROJECT['license']}",
            *(f"License-File: {licence.name}" for licence in licences),
            "Description-Content-Type: text/markdown",
            "",
            README,
        ],
    )
    close_wheel(info, f"py3-none-{platform.wheel_tag}", out)


def pack_library(
    module: Path, sources: Path, licences: list[Path], platform: Platform, stage: Path, out: Path
) -> None:
    """`maturin build` would compile wasmtime a second time, so maturin only writes the metadata."""
    describe = [
        sys.executable,
        "-m",
        "maturin",
        "pep517",
        "write-dist-info",
        "--metadata-directory",
        str(stage),
    ]
    subprocess.run([*describe, "--interpreter", sys.executable], cwd=ROOT / "sdk/python", check=True)
    [info] = stage.glob("*.dist-info")
    copy_into(info / "licenses", licences)
    package = shutil.copytree(sources / "src/memwit", stage / "memwit")
    shutil.copy(module, package / ("_native.pyd" if platform.npm_os == "win32" else "_native.abi3.so"))
    close_wheel(info, f"cp311-abi3-{platform.wheel_tag}", out)


def close_wheel(info: Path, tag: str, out: Path) -> None:
    """Makes a wheel of the folder that holds `info`."""
    write_lines(
        info / "WHEEL", ["Wheel-Version: 1.0", "Generator: memwit", "Root-Is-Purelib: false", f"Tag: {tag}"]
    )
    subprocess.run([sys.executable, "-m", "wheel", "pack", "--dest-dir", out, info.parent], check=True)


def pack_npm(binary: Path, licences: list[Path], platform: Platform, stage: Path, out: Path) -> None:
    copy_into(stage / "bin", [binary])
    copy_into(stage, licences)
    manifest = {
        "name": f"{NAME}-{platform.npm_os}-{platform.npm_cpu}",
        "version": PROJECT["version"],
        "description": SUMMARY,
        "license": PROJECT["license"],
        "keywords": PROJECT["keywords"],
        "os": [platform.npm_os],
        "cpu": [platform.npm_cpu],
        "bin": {"memwit": f"bin/{binary.name}"},
        "preferUnplugged": True,
    }
    if platform.npm_os == "linux":
        manifest["libc"] = ["glibc"]
    write_lines(stage / "package.json", [json.dumps(manifest, indent=2)])
    write_lines(stage / "README.md", [README])
    # On Windows it is `npm.cmd`, which only a search of PATH finds.
    npm = shutil.which("npm") or sys.exit("npm is not on PATH; install Node")
    subprocess.run([npm, "pack", "--silent", "--pack-destination", out], cwd=stage, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the built command")
    parser.add_argument("module", type=Path, help="the built native module of the Python library")
    parser.add_argument("sources", type=Path, help="a clean copy of sdk/python")
    parser.add_argument("target", choices=PLATFORMS, help="the Rust target that they were built for")
    parser.add_argument("out", type=Path, help="an existing folder for the packages")
    parser.add_argument("licences", type=Path, nargs="+", help="the licence files that go with them")
    arguments = parser.parse_args()
    platform, out = PLATFORMS[arguments.target], arguments.out.resolve()
    for pack in (pack_wheel, pack_npm):
        with tempfile.TemporaryDirectory() as stage:
            pack(arguments.binary, arguments.licences, platform, Path(stage), out)
    with tempfile.TemporaryDirectory() as stage:
        pack_library(arguments.module, arguments.sources, arguments.licences, platform, Path(stage), out)


if __name__ == "__main__":
    main()
