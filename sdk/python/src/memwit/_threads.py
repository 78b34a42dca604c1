"""Threads, and how a call that runs on one is cancelled."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

T = TypeVar("T")


class Cancelled(Exception):
    """Ends work that nobody is waiting for any more."""


@dataclass
class Waiter:
    """Whoever waits for a call."""

    #: Where an asynchronous model runs.
    loop: asyncio.AbstractEventLoop | None = None
    gone: Future[None] = field(default_factory=Future)

    def check(self) -> None:
        if self.gone.done():
            raise Cancelled


class _ThisThread(threading.local):
    #: Set by `AsyncMemwit` for the thread that does its work.
    waiter: Waiter | None = None


this_thread = _ThisThread()


def spawn(work: Callable[[], T], daemon: bool = False) -> Future[T]:
    """Runs `work` on a new thread."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], name="memwit", daemon=daemon).start()
    return future


#: True in a model, and in the tasks and threads that inherit its context.
inside_model = contextvars.ContextVar("inside_model", default=False)


def submit(work: Callable[[], T], max_workers: int) -> Future[T]:
    """Runs `work` once a worker is free. A model's own call does not wait, since every worker may be
    waiting for a model."""
    if inside_model.get():
        return spawn(work)
    return _workers(max_workers).submit(contextvars.copy_context().run, work)


@cache
def _workers(most: int) -> ThreadPoolExecutor:
    """The whole process shares these, so the cap holds for a program that makes an object a request."""
    return ThreadPoolExecutor(most, thread_name_prefix="memwit")


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    """For an asynchronous model of a blocking caller. One loop, as a client's connections belong to one."""
    loop = asyncio.new_event_loop()
    spawn(loop.run_forever, daemon=True)
    return loop


# A forked child has none of its parent's threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=background_loop.cache_clear)
    os.register_at_fork(after_in_child=_workers.cache_clear)
