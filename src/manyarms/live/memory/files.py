"""Files that a crash leaves whole: one that is replaced, and one that is appended to."""

import glob
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_NEW_FILE = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)


def replace_file(path: Path, content: bytes, like: Path | None = None) -> None:
    """Put `content` on disk in place of the file, whole or not at all.

    Args:
        path: The file, or a link to it.
        content: Its new content.
        like: The file whose permissions and owner it takes; by default, the one that it replaces.
    """
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    model = (like or target).stat() if (like or target).exists() else None
    try:
        with open(os.open(draft, _NEW_FILE | os.O_EXCL, 0o600 if model else 0o666), "wb") as file:
            if model and os.name == "posix":
                with suppress(PermissionError):  # only root may give a file away
                    os.fchown(file.fileno(), model.st_uid, model.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(model.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):  # another process has just saved, and swept it up
            draft.replace(target)
        _sync_folder(target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
    for left in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}"):
        left.unlink(missing_ok=True)  # by a process that was killed while saving


def _sync_folder(folder: Path) -> None:
    """A new name is on disk only once its folder is. Not every system can be asked."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class LineFile:
    """A file of whole lines. It is opened anew for each, so it may be moved away at any time.

    Args:
        path: The file.
        header: Its first line, if it has one.
    """

    line_end = b"\n"

    def __init__(self, path: Path, header: bytes = b"") -> None:
        self.path, self._header = path, header
        self._start = self._end = -1  # of the latest line that was added

    def add(self, line: bytes) -> None:
        """Append the whole `line` or nothing."""
        descriptor = os.open(self.path, _NEW_FILE | os.O_APPEND, 0o666)
        try:
            size = os.lseek(descriptor, 0, os.SEEK_END)
            if size != self._end:  # someone else has written, or a crash has cut it short
                size = self.mend()
            unwritten = line if size else self._header + line
            self._start, self._end = size, size + len(unwritten)
            try:
                while unwritten:
                    unwritten = unwritten[os.write(descriptor, unwritten) :]
            except BaseException:
                os.ftruncate(descriptor, size)
                raise
        finally:
            os.close(descriptor)

    def take_back(self) -> None:
        """Remove the line that was just added, unless another process has written after it."""
        if self.path.stat().st_size == self._end:
            os.truncate(self.path, self._start)

    def mend(self) -> int:
        """Finish or remove a last line that has no end, and return the file's size."""
        with self.path.open("r+b") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - len(self.line_end), 0))
            if file.read() in (b"", self.line_end):
                return size
            file.seek(0)
            start, last = self._last_line(file)
            if not self._is_whole(last):
                return file.truncate(start)
            end = file.seek(start + len(last.rstrip(b"\r\n")))
            return end + file.write(self.line_end)

    def _last_line(self, file: Iterable[bytes]) -> tuple[int, bytes]:
        start, last = 0, b""
        for line in file:
            start, last = start + len(last), line
        return start, last

    def _is_whole(self, last: bytes) -> bool:
        """Whether a last line lacks nothing but its end."""
        return False
