"""All that the page remembers while it runs: uploads, forms and results."""

import functools
import json
import pickle
import re
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from honestfit.app import columns
from honestfit.app.calls import Call, call_of, given
from honestfit.app.jobs import OF_READING, Job
from honestfit.app.workers import Task, Workers
from honestfit.core.errors import InputError

NAME_LENGTH = 60  # characters, which any file system takes


@dataclass
class Work:
    """A form as it was sent. Each sending makes another, so that no tab or Back button disturbs a run."""

    job: Job
    values: dict[str, str]
    call: Call | None = None
    run: Task | None = None
    refusal: InputError | None = None


class Desk:
    def __init__(self, folder: Path) -> None:
        self.folder, self.workers = folder, Workers(folder)
        self.uploads: dict[str, Path] = {}
        self.works: dict[str, Work] = {}
        self.readings: dict[str, Task] = {}

    def close(self) -> None:
        self.workers.close()

    def keep(self, name: str, content: IO[bytes]) -> str:
        """An upload's token. The file keeps its name, which tells its format and appears in reports."""
        token = secrets.token_hex(8)
        name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name)[-NAME_LENGTH:].strip(". ") or "data"
        path = self.folder / token / name
        path.parent.mkdir()
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        self.uploads[token] = path
        return token

    def add(self, work: Work) -> str:
        token = secrets.token_hex(8)
        self.works[token] = work
        return token

    def reading(self, values: dict[str, str], retry: bool = False) -> Task | None:
        """Of the form's data file. It starts when it is first asked for."""
        if not values.get("data"):
            return None
        key = json.dumps([values.get(name, "") for name in ("data", *OF_READING)])
        if key not in self.readings or (retry and self.readings[key].refusal):
            path, options = self.uploads[values["data"]], given(OF_READING, values, self.uploads)
            self.readings[key] = self.workers.start(functools.partial(columns.read, str(path), options))
        return self.readings[key]

    def start(self, work: Work, described: list[columns.Described]) -> None:
        try:
            work.call = call_of(work.job, work.values, self.uploads, described)
        except InputError as error:
            work.refusal = error
        else:
            path = self.folder / secrets.token_hex(8)
            work.run = self.workers.start(functools.partial(_make_and_store, work.call, path))


def _make_and_store(call: Call, path: Path) -> Path:
    """In a worker. Results wait on disk, since each holds its table."""
    path.write_bytes(pickle.dumps(call.make()))
    return path


@functools.lru_cache(maxsize=2)
def stored(path: Path) -> Any:
    return pickle.loads(path.read_bytes())
