"""Following the link from a project's `.memwit/` to its private folder. `docs/hosts.md` has the rules."""

import hashlib
import re
from pathlib import Path

from ..._data_folder import data_folder


def private_folder(workspace: Path) -> Path | None:
    """Gives None unless the workspace is split."""
    if workspace.name != ".memwit":
        return None
    try:
        project = workspace.parent.resolve(strict=True)
        top = next((top for top in (project, *project.parents) if (top / ".git").exists()), None)
        if top is None or (git := _git_folder(top)) is None:
            return None
        config = (git / "config").read_text(errors="replace")
    except OSError:
        return None
    inner = project.relative_to(top).as_posix()
    suffix = "" if project == top else "-" + hashlib.sha256(inner.encode()).hexdigest()[:12]
    ours = "".join(re.findall(r"(?ms)^\s*\[memwit\]\s*$(.*?)(?=^\s*\[|\Z)", config))
    if not (ids := re.findall(rf"(?m)^\s*id{suffix}\s*=\s*([0-9a-fA-F]{{32}})\s*$", ours)):
        return None
    usual: Path = data_folder() / "projects" / ids[-1]
    return usual if usual.is_dir() else git / f"memwit{suffix}"


def _git_folder(top: Path) -> Path | None:
    """A `.git` file could point at any repository, so only a known worktree or a submodule counts."""
    entry = top / ".git"
    if entry.is_dir():
        return entry
    own = _follow(entry, "gitdir:")
    if not (own / "commondir").exists():
        return None if own.name == ".git" else own
    common = _follow(own / "commondir")
    return common if own.parent.parent == common and _follow(own / "gitdir") == entry else None


def _follow(file: Path, prefix: str = "") -> Path:
    return (file.parent / file.read_text(errors="replace").removeprefix(prefix).strip()).resolve(strict=True)
