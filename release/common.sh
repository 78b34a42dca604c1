# shellcheck shell=bash disable=SC2034
# What release/build and release/check share. They source it at the root of the checkout.

checkout=$PWD
dist=$PWD/dist
mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(realpath "${CARGO_TARGET_DIR:-target}")
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
platform=$(rustc --print host-tuple)

if [[ $platform == *-windows-* ]]; then
    exe=memwit.exe
    tools=$target/tmp/release-tools/Scripts
    system_python=python
else
    exe=memwit
    tools=$target/tmp/release-tools/bin
    system_python=python3
fi

[[ -d $tools ]] || "$system_python" -m venv "${tools%/*}"
"$tools/python" -m pip install --quiet --disable-pip-version-check --requirement release/requirements.txt
