"""Runs one call of an export in a fresh sandbox."""

import math
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from typing import Any

from wasmtime import Config, Engine, Store, WasmtimeError
from wasmtime.component import Component, Linker, Variant

from ._errors import MemwitError
from ._imports import FUNCTIONS, Imports
from ._threads import spawn

_TICK_SECONDS = 0.1
_WAITS = ("lock", "complete")


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory_mib: int


@dataclass
class _Call:
    imports: Imports
    store: Store
    deadline: float
    #: What an import raised, to be raised again once the component has stopped.
    raised: BaseException | None = None

    def arm(self) -> None:
        left = min(self.deadline - time.monotonic(), 2.0**32)
        self.store.set_epoch_deadline(math.ceil(left / _TICK_SECONDS) + 1 if left > 0 else 0)


# wasmtime-py converts values through global variables, so one thread at a time may be inside it.
# A thread steps out for every import: files, locks and the model are waited for side by side.
_inside = threading.Lock()
_running = threading.local()


@cache
def _load() -> tuple[Engine, Component, Linker]:
    config = Config()
    config.epoch_interruption = True
    # Without a cache folder it only starts more slowly.
    with suppress(WasmtimeError):
        config.cache = True
    engine = Engine(config)
    component = Component(engine, files(__package__).joinpath("memwit.wasm").read_bytes())
    linker = Linker(engine)
    with linker.root() as root:
        for interface, names in FUNCTIONS.items():
            with root.add_instance(f"memwit:memory/{interface}@1.0.0") as instance:
                for name in names:
                    instance.add_func(name, partial(_serve, name.replace("-", "_")))
    return engine, component, linker


@cache
def _start_ticking(engine: Engine) -> None:
    def tick() -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            engine.increment_epoch()

    spawn(tick, daemon=True)


def _after_fork() -> None:
    global _inside
    _inside = threading.Lock()
    _start_ticking.cache_clear()


os.register_at_fork(after_in_child=_after_fork)


def _serve(name: str, _context: object, *args: object) -> object:
    call: _Call = _running.call
    _inside.release()
    began = time.monotonic()
    try:
        return getattr(call.imports, name)(*args)
    except BaseException as error:
        call.raised = error
        raise WasmtimeError("an import failed") from None
    finally:
        ended = time.monotonic()
        _inside.acquire()
        call.deadline += time.monotonic() - (began if name in _WAITS else ended)
        call.arm()


def run(export: str, args: list[object], imports: Imports, limits: Limits) -> Any:
    """The answer of `interface#function`. Never call it on the main thread: Ctrl-C would be raised
    inside a callback from native code, which cannot pass it on."""
    with _inside:
        answer = _call(export, args, imports, limits)
    if isinstance(answer, str) or (isinstance(answer, Variant) and answer.tag == "ok"):
        return getattr(answer, "payload", answer)
    error: Any = getattr(answer, "payload", answer)
    raise MemwitError(error.kind, error.message)


def _call(export: str, args: list[object], imports: Imports, limits: Limits) -> object:
    engine, component, linker = _load()
    _start_ticking(engine)
    interface, name = export.split("#")
    index = component.get_export_index(name, component.get_export_index(f"memwit:memory/{interface}@1.0.0"))
    assert index is not None, export
    with Store(engine) as store:
        store.set_limits(memory_size=limits.memory_mib << 20)
        call = _running.call = _Call(imports, store, time.monotonic() + limits.seconds)
        call.arm()
        try:
            function = linker.instantiate(store, component).get_func(store, index)
            assert function is not None, export
            return function(store, *args)
        except WasmtimeError as error:
            if call.raised is not None:
                raise call.raised from None
            raise _stopped(error, time.monotonic() >= call.deadline, limits) from error


def _stopped(error: WasmtimeError, late: bool, limits: Limits) -> MemwitError:
    if late:
        return MemwitError("limit", f"the component ran for over {limits.seconds:g} s; raise max_seconds")
    # wasmtime-py does not tell whether it refused memory, and a component without memory just traps.
    cause = str(error).strip().splitlines()[-1].strip()
    hint = f"if it needs over {limits.memory_mib} MiB, raise max_memory_mib"
    return MemwitError("component", f"the component stopped: {cause}; {hint}")
