"""Times whole processes, in turns, so that a ratio holds when the machine's speed drifts."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from driver import environment

# A child's peak memory starts from its parent's, so a bare interpreter stands in between.
PEAK = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Call:
    argv: list[str]
    stdin: bytes = b""
    env: dict[str, str] | None = None


# Makes the call for a round, and does whatever must come before it untimed.
Series = Callable[[int], Call]


def node(_: int) -> Call:
    """The peer of a hook: an interpreter that starts and does nothing."""
    return Call(["node", "-e", "0"])


@dataclass(frozen=True)
class Clock:
    """Wall time, or with `cpu` the process's own time, which a busy machine disturbs less."""

    cpu: bool

    def seconds(self, call: Call) -> float:
        env, began = call.env or environment(), time.perf_counter()
        with subprocess.Popen(
            call.argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=env
        ) as process:
            assert process.stdin
            process.stdin.write(call.stdin)
            process.stdin.close()
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - began
        if status != 0:
            raise SystemExit(f"this failed: {' '.join(call.argv)}")
        return usage.ru_utime + usage.ru_stime if self.cpu else wall

    def in_turns(self, rounds: int, *all_series: Series, warm_up: int = 2) -> list[float]:
        """Each series' median."""
        times = [
            [self.seconds(series(number)) for series in all_series] for number in range(warm_up + rounds)
        ]
        return [median(column) for column in zip(*times[warm_up:], strict=True)]


def peak_bytes(call: Call) -> int:
    argv = [sys.executable, "-S", "-c", PEAK, *call.argv]
    return int(
        subprocess.run(
            argv, input=call.stdin, stdout=subprocess.PIPE, env=call.env or environment(), check=True
        ).stdout
    )
