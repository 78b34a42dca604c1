from pathlib import Path

SYSTEM_PROMPTS: dict[str, str] = {}


class SessionDB:
    def __init__(self, db_path: Path, read_only: bool) -> None:
        pass

    def get_session(self, session_id: str) -> dict[str, str] | None:
        return {"system_prompt": SYSTEM_PROMPTS[session_id]} if session_id in SYSTEM_PROMPTS else None

    def close(self) -> None:
        pass
