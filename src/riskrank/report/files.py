"""Writing files whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all the new ones are on the disk."""
    with ExitStack() as stack:
        drafts = {path: stack.enter_context(draft_of(path, content)) for path, content in contents.items()}
        for path, draft in drafts.items():
            with _blaming(path):
                draft.replace(path)


@contextmanager
def draft_of(path: Path, content: bytes) -> Iterator[Path]:
    """A hidden file beside ``path``, with its permissions if it exists. It is removed unless it has been moved."""
    draft = path.with_name(f".riskrank-{secrets.token_hex(8)}.tmp")
    with ExitStack() as stack:
        with _blaming(path), draft.open("xb") as file:
            stack.callback(draft.unlink, missing_ok=True)
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield draft


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Errors name the file that was asked for, and not its draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
