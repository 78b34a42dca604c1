"""An agent loop with memory. Tell it something, end it, start it again and ask."""

import sys
import uuid

from memwit import Memwit


def model(system: str, user: str) -> str:
    """Stands in for your model. Give Memwit a real one too, as `model=`, for better summaries."""
    return f"From memory:\n{system}" if system else "I know nothing yet."


memory = Memwit(".memwit")
session = str(uuid.uuid4())
memory.init()

for user in filter(None, map(str.strip, sys.stdin)):
    briefing = memory.context(session=session, query=user)
    reply = model(briefing["content"], user)
    print(reply)

    memory.record(session, {"kind": "user", "text": user})
    memory.record(session, {"kind": "assistant", "text": reply})
    if memory.should_flush(session)["needed"]:
        memory.flush(session)

# Summarises the session for the next one.
memory.maintain()
