"""A whole host of the component, written from wit/ on wasmtime-py. Its files are in a dictionary.

    pip install wasmtime==51.0.0
    memwit component memwit.wasm
    python host.py memwit.wasm

It makes one call at a time, has no model and sets no limits. A program should use the `memwit` package.
"""

import sys
import time
from itertools import count
from typing import Any

from wasmtime import Config, Engine, Store
from wasmtime.component import Bool, Component, Linker, ListType, Record, RecordType, Variant


def record(**fields: object) -> Record:
    value = Record()
    vars(value).update({name.replace("_", "-"): field for name, field in fields.items()})
    return value


def now() -> int:
    return time.time_ns() // 1_000_000


class Files:
    """The import `files`, with the area `own` alone. wasmtime-py tells a result's cases apart by their
    Python types, and takes a `Variant` only where both are records."""

    def __init__(self) -> None:
        self.data: dict[str, bytes] = {}
        self.entries: dict[str, Any] = {}
        self.versions = count()

    def refusal(self, path: str, only_if: Variant, must_exist: bool = False) -> Record | None:
        version = self.entries[path].version if path in self.entries else None
        if must_exist and version is None:
            return record(kind="not-found", message=f"{path} does not exist")
        if only_if.tag != "always" and only_if.payload != version:
            return record(kind="conflict", message=f"{path} was changed meanwhile")
        return None

    def stat(self, _area: str, path: str) -> Variant:
        return Variant("ok", self.entries.get(path))

    def list(self, _area: str, folder: str, recursive: bool) -> object:
        prefix = f"{folder}/" if folder else ""
        below = [entry for path, entry in self.entries.items() if path.startswith(prefix)]
        return [entry for entry in below if recursive or "/" not in entry.path.removeprefix(prefix)]

    def read(self, _area: str, path: str, offset: int, length: int) -> Variant:
        if failure := self.refusal(path, Variant("always"), must_exist=True):
            return Variant("err", failure)
        return Variant("ok", record(content=self.data[path][offset:][:length], entry=self.entries[path]))

    def put(self, _area: str, path: str, data: bytes, only_if: Variant) -> Variant:
        if failure := self.refusal(path, only_if):
            return Variant("err", failure)
        before = self.entries[path].version if path in self.entries else None
        after = record(path=path, size=len(data), modified=now(), version=str(next(self.versions)))
        self.data[path], self.entries[path] = data, after
        return Variant("ok", record(before=before, after=after))

    def append(self, area: str, path: str, data: bytes, only_if: Variant) -> Variant:
        return self.put(area, path, self.data.get(path, b"") + data, only_if)

    def rename(self, area: str, path: str, _target_area: str, target: str, only_if: Variant) -> object:
        if failure := self.refusal(path, only_if, must_exist=True) or self.refusal(target, Variant("absent")):
            return failure
        self.put(area, target, self.data[path], Variant("always"))
        return self.remove(area, path, only_if)

    def remove(self, _area: str, path: str, only_if: Variant) -> object:
        if failure := self.refusal(path, only_if, must_exist=True):
            return failure
        del self.data[path], self.entries[path]
        return None


class Host:
    def __init__(self, wasm: str) -> None:
        config = Config()
        config.cache = True
        self.engine = Engine(config)
        self.component = Component.from_file(self.engine, wasm)
        self.linker = Linker(self.engine)
        files = Files()
        stored = ("stat", "list", "read", "put", "append", "rename", "remove")
        imports: dict[str, dict[str, Any]] = {
            "files": {name: getattr(files, name) for name in stored}
            | {
                "describe": lambda: record(split=None, meaning=False, distant=False, **{"global": False}),
                "folder-version": lambda _area, _folder: None,
                "prefetch": lambda _reads: None,
                # No other call can hold a lock.
                "lock": lambda _area, _name, _wait_ms: True,
                "unlock": lambda _area, _name: None,
            },
            "clock": {"now": now, "utc-offset": lambda at: time.localtime(at // 1000).tm_gmtoff},
            "llm": {
                "model": lambda: None,
                "complete": lambda _request: Variant("err", record(kind="rejected", message="no model")),
            },
        }
        with self.linker.root() as root:
            for interface, functions in imports.items():
                with root.add_instance(f"memwit:memory/{interface}@2.0.0") as instance:
                    for name, function in functions.items():
                        instance.add_func(name, lambda _store, *args, function=function: function(*args))

    def call(self, interface: str, name: str, **arguments: object) -> Any:
        """Returns an export's answer. It repeats a job's call until the step has no cursor."""
        exports = self.component.get_export_index(f"memwit:memory/{interface}@2.0.0")
        index = self.component.get_export_index(name, exports)
        while True:
            with Store(self.engine) as store:
                function = index and self.linker.instantiate(store, self.component).get_func(store, index)
                if not function:
                    raise LookupError(f"the component has no export {interface}.{name}")
                given = [filled(kind, arguments.get(key)) for key, kind in function.type(store).params]
                result = function(store, *given)
            if not isinstance(result, tuple):
                raise RuntimeError(f"{result.kind}: {result.message}")
            answer, step = result
            if not (cursor := getattr(step, "cursor", None)):
                return answer
            arguments["cursor"] = cursor


def filled(kind: object, value: Any) -> object:
    """Makes a record of a dictionary. What is left out is none, false or empty."""
    if isinstance(kind, RecordType):
        return record(**{name: filled(field, (value or {}).get(name)) for name, field in kind.fields})
    if value is None and isinstance(kind, Bool | ListType):
        return False if isinstance(kind, Bool) else []
    return value


if __name__ == "__main__":
    host = Host(sys.argv[1])
    host.call("workspace", "init")
    host.call("facts", "remember", request={"text": "Orders ship from Lyon"})
    host.call("recording", "record", session="s", events=b'{"kind": "decision", "text": "Use pnpm, not npm"}')
    print(host.call("memory-flush", "flush", session="s").path)
    print(host.call("compaction", "compress").action)
    print(host.call("retrieval", "recall", query="Where do orders ship from?").hits[0].text)
    print(host.call("retrieval", "context").content)
