"""Write a file that others may be reading."""

import shutil
import tempfile
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Hooks run side by side, and none may read half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        partial.write(content)
    if path.exists():
        shutil.copymode(path, partial.name)
    Path(partial.name).replace(path)
