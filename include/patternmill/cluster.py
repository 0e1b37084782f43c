"""Where the Hadoop cluster is and who we are on it: from Hadoop's config files, unless the environment says."""

import functools
import getpass
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from xml.etree import ElementTree

import requests

from patternmill.errors import InputError, JobError

TIMEOUT = 10, 300  # seconds to connect, and of silence


def user() -> str:
    return os.environ.get("HADOOP_USER_NAME") or getpass.getuser()


def config_folder() -> Path:
    home = os.environ.get("HADOOP_HOME")
    return Path(os.environ.get("HADOOP_CONF_DIR") or (f"{home}/etc/hadoop" if home else "/etc/hadoop/conf"))


@functools.cache
def _properties(folder: Path) -> dict[str, str]:
    properties: dict[str, str] = {}
    for file in filter(Path.exists, (folder / f"{part}-site.xml" for part in ("core", "hdfs", "yarn", "mapred"))):
        try:
            entries = ElementTree.parse(file).iter("property")
        except ElementTree.ParseError as error:
            raise InputError(f"{file} is not XML ({error}). Copy it from the cluster again.") from None
        properties |= {entry.findtext("name", "").strip(): entry.findtext("value", "").strip() for entry in entries}
    return properties


def setting(name: str, default: str = "") -> str:
    """A property of Hadoop's config, with `${other.property}` and `${env.NAME:-fallback}` filled in."""

    def fill(reference: re.Match[str]) -> str:
        if variable := re.fullmatch(r"env\.(\w+)(?::?-(.*))?", reference[1]):
            return os.environ.get(variable[1]) or variable[2] or ""
        return user() if reference[1] == "user.name" else setting(reference[1])

    return re.sub(r"\$\{([^}]+)\}", fill, _properties(config_folder()).get(name, default))


def hdfs_name() -> str:
    """The host or name service of the default file system, if that is HDFS."""
    # Streaming hands a task its job's config as variables, so a node needs no config files.
    default = urlsplit(os.environ.get("fs_defaultFS") or setting("fs.defaultFS"))  # noqa: SIM112
    return default.netloc.partition(":")[0] if default.scheme == "hdfs" else ""


def namenodes() -> list[str]:
    """The web address of each NameNode."""
    if given := os.environ.get("PATTERNMILL_WEBHDFS"):
        return given.split(",")
    if not (name := hdfs_name()):
        raise InputError(
            f"{config_folder()}/core-site.xml names no HDFS. Set HADOOP_CONF_DIR to the cluster's config folder."
        )
    scheme, port = ("https", 9871) if setting("dfs.http.policy") == "HTTPS_ONLY" else ("http", 9870)
    key = f"dfs.namenode.{scheme}-address"
    twins = [setting(f"{key}.{name}.{twin}") for twin in _listed(f"dfs.ha.namenodes.{name}")]
    addresses = twins or [setting(f"{key}.{name}") or setting(key) or f"{name}:{port}"]
    return [f"{scheme}://{address.replace('0.0.0.0:', f'{name}:')}" for address in addresses]


def resource_managers() -> list[str]:
    """The web address of each ResourceManager."""
    secure = setting("yarn.http.policy") == "HTTPS_ONLY"
    scheme, key, port = ("https", "webapp.https.address", 8090) if secure else ("http", "webapp.address", 8088)
    urls = []
    for twin in [f".{twin}" for twin in _listed("yarn.resourcemanager.ha.rm-ids")] or [""]:
        host = setting(f"yarn.resourcemanager.hostname{twin}", hdfs_name())
        if not (address := setting(f"yarn.resourcemanager.{key}{twin}") or (host and f"{host}:{port}")):
            raise InputError(
                f"{config_folder()}/yarn-site.xml names no YARN. Set HADOOP_CONF_DIR to the cluster's config folder."
            )
        urls.append(f"{scheme}://{address.replace('0.0.0.0:', f'{host}:')}")
    return urls


def _listed(name: str) -> list[str]:
    return setting(name).replace(",", " ").split()


def ask(servers: Sequence[str], method: str, path: str, params: dict[str, Any], **options: Any) -> requests.Response:
    """The answer of the first server that is up and not on standby."""
    params = params | {"user.name": user()}
    for server in servers:
        try:
            answer = requests.request(method, server + path, params=params, timeout=TIMEOUT, **options)
        except requests.RequestException:
            continue
        if answer.status_code == 401:
            raise JobError(f"{server} asks for Kerberos or a password. Only Hadoop's simple authentication works.")
        if answer.ok or "StandbyException" not in answer.text:
            return answer
    raise JobError(f"No active server answers at {' or '.join(servers)}. Start it, or correct its address.")
