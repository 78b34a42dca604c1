"""The `llm` import on any callable."""

import asyncio
import inspect
import json
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any, Literal, get_args

from ._threads import Waiter, background_loop, inside_model, spawn
from ._values import well_formed

Stop = Literal["complete", "cut-off", "refused", "other"]
FailureKind = Literal["timeout", "too-long", "unavailable", "rejected", "other"]


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    system: str
    user: str
    max_output_tokens: int
    #: In seconds.
    timeout: float
    #: May be ignored. `job` is `silent-turn`, `compress` or `compact`.
    hints: Mapping[str, Any]


@dataclass(frozen=True)
class ModelReply:
    """Leave out what you do not know; never guess 0."""

    text: str
    stop: Stop = "complete"
    model_id: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


#: One completion, with no history and no tools.
Model = Callable[[ModelRequest], str | ModelReply | Awaitable[str | ModelReply]]


class ModelError(Exception):
    """Raised by a model to say how it failed. Any other exception counts as `other`."""

    def __init__(self, kind: FailureKind, message: str) -> None:
        if kind not in get_args(FailureKind):
            raise ValueError(f"a model error's kind is one of {', '.join(get_args(FailureKind))}")
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message


def complete(
    model: Model, waiter: Waiter, system: str, user: str, max_output_tokens: int, timeout: float, hints: str
) -> ModelReply:
    """The reply, or a `ModelError`. It returns within the request's time even if the model does not."""
    request = ModelRequest(
        system=system,
        user=user,
        max_output_tokens=max_output_tokens,
        timeout=timeout,
        hints=json.loads(hints),
    )
    deadline = time.monotonic() + timeout

    def outcome(future: Future[Any]) -> object:
        either: list[Future[Any]] = [future, waiter.gone]
        try:
            done, _ = wait(either, deadline - time.monotonic(), FIRST_COMPLETED)
        finally:
            future.cancel()
        # Being cancelled is not the model's failure, and must not be recorded as one.
        waiter.check()
        if not done:
            raise ModelError("timeout", f"the model gave no answer in {request.timeout:g} s")
        try:
            return future.result()
        except ModelError:
            raise
        except Exception as error:
            kind: FailureKind = "timeout" if isinstance(error, TimeoutError) else "other"
            raise ModelError(kind, f"{type(error).__name__}: {error}") from error

    def ask() -> object:
        inside_model.set(True)
        return model(request)

    waiter.check()
    # A function cannot be stopped, so one that is late is left behind on its thread.
    answer = outcome(spawn(ask, daemon=True))
    if inspect.isawaitable(answer):
        answer = outcome(asyncio.run_coroutine_threadsafe(_awaited(answer), waiter.loop or background_loop()))
    return _reply(answer)


async def _awaited(answer: Awaitable[object]) -> object:
    inside_model.set(True)
    return await answer


def _reply(answer: object) -> ModelReply:
    reply = ModelReply(answer) if isinstance(answer, str) else answer
    if not isinstance(reply, ModelReply) or not isinstance(reply.text, str):
        raise ModelError("other", "the model must return a string, or a ModelReply that holds one")
    if reply.stop not in get_args(Stop):
        raise ModelError("other", f"the model's `stop` must be one of {', '.join(get_args(Stop))}")
    return ModelReply(
        text=well_formed(reply.text),
        stop=reply.stop,
        model_id=well_formed(reply.model_id) if isinstance(reply.model_id, str) else None,
        input_tokens=_count(reply.input_tokens),
        output_tokens=_count(reply.output_tokens),
        cost_usd=_amount(reply.cost_usd),
    )


def _amount(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < math.inf else None


def _count(value: object) -> int | None:
    amount = _amount(value)
    return None if amount is None else min(round(amount), 2**32 - 1)
