"""`hdfs://` URLs, over WebHDFS, so that reading or writing a file starts no JVM.

fsspec's client is mended where it would lose data: it takes a DataNode's error page for a file's content, a refused
rename for a finished one, and a NameNode that is down for a file that is not there.
"""

import io
import os
from typing import Any
from urllib.parse import quote, urlsplit

import requests
from fsspec.implementations.webhdfs import WebHDFS
from fsspec.spec import AbstractBufferedFile

from patternmill import cluster
from patternmill.errors import InputError, JobError


def home() -> str:
    """Where `runner=hadoop` keeps its runs. They hold users' data, so the folder is made for its owner alone."""
    files, path = locate(os.environ.get("PATTERNMILL_HDFS_HOME") or f"/user/{cluster.user()}/patternmill")
    files._call("MKDIRS", "put", path, permission="700")
    return f"hdfs://{path}"


def locate(url: str) -> tuple["Hdfs", str]:
    namenodes = cluster.namenodes()
    host = url.removeprefix("hdfs://").partition("/")[0].partition(":")[0].lower()
    if host not in {"", cluster.hdfs_name().lower(), *(urlsplit(namenode).hostname for namenode in namenodes)}:
        raise InputError(f"{url} is not on the cluster at {namenodes[0]}. For a path on that one, write hdfs:///path.")
    return Hdfs(tuple(namenodes)), Hdfs._strip_protocol(url)


class Hdfs(WebHDFS):
    protocol = "hdfs"

    def __init__(self, namenodes: tuple[str, ...]) -> None:
        super().__init__(host=namenodes[0])
        self.namenodes = namenodes

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        if path.startswith("hdfs://"):
            path = "/" + path.removeprefix("hdfs://").partition("/")[2]
        return path.rstrip("/") or "/"

    def _call(self, op: str, method: str = "get", path: str = "/", data: bytes | None = None, **params: Any) -> Any:
        """Ask the NameNode, and then the DataNode to which it points, if any."""
        path = self._strip_protocol(path)
        route = f"/webhdfs/v1{quote(path)}"
        answer = cluster.ask(self.namenodes, method, route, {"op": op, **params}, allow_redirects=False)
        if answer.is_redirect:
            location, binary = answer.headers["Location"], {"Content-Type": "application/octet-stream"}
            try:
                answer = requests.request(method, location, data=data, headers=binary, timeout=cluster.TIMEOUT)
            except requests.RequestException as error:
                raise JobError(f"The DataNode {urlsplit(location).netloc} failed on hdfs://{path}: {error}") from None
        if not answer.ok:
            raise _error(path, answer)
        return answer

    @staticmethod
    def _process_info(info: dict[str, Any]) -> dict[str, Any]:
        info["mtime"] = info["modificationTime"] / 1000
        return WebHDFS._process_info(info)

    def ls(self, path: str, detail: bool = False, **_options: Any) -> list[Any]:
        entries = super().ls(self._strip_protocol(path), detail=True)
        entries = [entry | {"name": entry["name"].rstrip("/")} for entry in entries]  # a file lists itself
        return entries if detail else [entry["name"] for entry in entries]

    def exists(self, path: str, **_options: Any) -> bool:
        try:
            return bool(self.info(path))
        except FileNotFoundError:
            return False

    def ukey(self, path: str) -> str:
        """A checksum of the content, which the DataNodes work out without sending it."""
        return self._call("GETFILECHECKSUM", path=path).json()["FileChecksum"]["bytes"]

    def is_being_written(self, path: str) -> bool:
        """Whether a writer has the file open. Until it ends a block, neither the size nor the time shows that."""
        return self._call("GET_BLOCK_LOCATIONS", path=path, length=1).json()["LocatedBlocks"]["isUnderConstruction"]

    def mv(self, path1: str, path2: str, **_options: Any) -> None:
        """Replace `path2` in one step."""
        self._call("RENAME", "put", path1, destination=self._strip_protocol(path2), renameoptions="OVERWRITE")

    def cat_file(self, path: str, start: int | None = None, end: int | None = None, **options: Any) -> bytes:
        if start is None and end is None:
            return self._call("OPEN", path=path).content
        return super().cat_file(path, start, end, **options)

    def _open(self, path: str, mode: str = "rb", block_size: int | None = None, **options: Any) -> Any:
        if mode == "rb":  # fsspec's own `readline` takes no limit
            return io.BufferedReader(_File(self, path, mode, block_size or 1 << 22, **options))
        return _File(self, path, mode, block_size or 1 << 25, **options)


class _File(AbstractBufferedFile):
    def _fetch_range(self, start: int, end: int) -> bytes:
        length = min(end, self.size) - start
        content = self.fs._call("OPEN", path=self.path, offset=start, length=length).content if length > 0 else b""
        if len(content) < length:
            raise JobError(f"hdfs://{self.path} broke off at byte {start + len(content):,} of {self.size:,}.")
        return content

    def _upload_chunk(self, final: bool = False) -> None:
        if not self.offset and self.mode != "ab":
            self.fs._call("CREATE", "put", self.path, self.buffer.getvalue(), overwrite=self.mode == "wb")
        elif self.buffer.tell():
            self.fs._call("APPEND", "post", self.path, self.buffer.getvalue())


def _error(path: str, answer: requests.Response) -> Exception:
    """Only a missing file is an `OSError`, because fsspec leaves a folder that raises one out of its listings."""
    try:
        remote = answer.json()["RemoteException"]
    except (ValueError, KeyError):
        return JobError(f"{urlsplit(answer.url).netloc} answered {answer.status_code}, and not as WebHDFS does.")
    message = (remote.get("message") or remote["exception"]).partition("\n")[0]
    if remote["exception"] == "FileNotFoundException":
        return FileNotFoundError(f"hdfs://{path} does not exist.")
    if remote["exception"] == "AccessControlException":
        return InputError(f"hdfs://{path} is closed to {cluster.user()} ({message}). Ask its owner for access.")
    return JobError(f"HDFS failed on hdfs://{path}: {message}")
