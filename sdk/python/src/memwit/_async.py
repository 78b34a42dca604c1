import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

from ._location import Location
from ._memwit import Memwit
from ._options import Options
from ._threads import Waiter, submit, this_thread

P = ParamSpec("P")
T = TypeVar("T")


def _awaitable(
    method: Callable[Concatenate[Memwit, P], T],
) -> Callable[Concatenate["AsyncMemwit", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: "AsyncMemwit", /, *args: P.args, **kwargs: P.kwargs) -> T:
        waiting = Waiter(asyncio.get_running_loop())

        def work() -> T:
            this_thread.waiter = waiting
            return method(self._blocking, *args, **kwargs)

        try:
            return await asyncio.wrap_future(submit(work, self._blocking._caller.max_workers))
        finally:
            waiting.gone.set_result(None)

    return call


class AsyncMemwit:
    """`Memwit` for asyncio. An asynchronous model runs on the caller's loop.

    Cancelling a task cancels its model call, and ends its job after the current step.
    """

    def __init__(self, dir: Location, **options: Unpack[Options]) -> None:
        self._blocking = Memwit(dir, **options)

    def with_options(self, **options: Unpack[Options]) -> "AsyncMemwit":
        """The same workspace with some options changed, such as for another user."""
        caller = self._blocking._caller
        return AsyncMemwit(caller.store, **(caller.options | options))

    init = _awaitable(Memwit.init)
    status = _awaitable(Memwit.status)
    doctor = _awaitable(Memwit.doctor)
    maintain = _awaitable(Memwit.maintain)
    import_memory = _awaitable(Memwit.import_memory)
    install_meaning = _awaitable(Memwit.install_meaning)
    record = _awaitable(Memwit.record)
    replay = _awaitable(Memwit.replay)
    backfill = _awaitable(Memwit.backfill)
    record_commits = _awaitable(Memwit.record_commits)
    hook = _awaitable(Memwit.hook)
    should_flush = _awaitable(Memwit.should_flush)
    flush = _awaitable(Memwit.flush)
    turn_prompts = _awaitable(Memwit.turn_prompts)
    turn_done = _awaitable(Memwit.turn_done)
    list_flushes = _awaitable(Memwit.list_flushes)
    read_flush = _awaitable(Memwit.read_flush)
    learn = _awaitable(Memwit.learn)
    read_agent = _awaitable(Memwit.read_agent)
    compress = _awaitable(Memwit.compress)
    remember = _awaitable(Memwit.remember)
    remember_many = _awaitable(Memwit.remember_many)
    compact = _awaitable(Memwit.compact)
    context = _awaitable(Memwit.context)
    recall = _awaitable(Memwit.recall)
    show = _awaitable(Memwit.show)
    forget = _awaitable(Memwit.forget)
    forget_many = _awaitable(Memwit.forget_many)
    list = _awaitable(Memwit.list)
    pin = _awaitable(Memwit.pin)
    share = _awaitable(Memwit.share)
    curate = _awaitable(Memwit.curate)
    restore = _awaitable(Memwit.restore)
    compact_messages = _awaitable(Memwit.compact_messages)
    read_session = _awaitable(Memwit.read_session)
    documents = _awaitable(Memwit.documents)
    read_document = _awaitable(Memwit.read_document)
    statistics = _awaitable(Memwit.statistics)
    pause = _awaitable(Memwit.pause)
    gc = _awaitable(Memwit.gc)
    list_users = _awaitable(Memwit.list_users)
    erase_user = _awaitable(Memwit.erase_user)
    maintain_all = _awaitable(Memwit.maintain_all)
    export_memory = _awaitable(Memwit.export_memory)
    list_tools = _awaitable(Memwit.list_tools)
    call_tool = _awaitable(Memwit.call_tool)
