"""The commands that the app runs for its users. Each is kept in the archive's `jobs/`, and outlasts a restart."""

import json
import os
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from wenyuan.archive.store import Store
from wenyuan.io.credentials import concealed, without_secrets
from wenyuan.io.files import delete, replacing
from wenyuan.io.portable import portable_name
from wenyuan.io.processes import WENYUAN, apart, interrupt
from wenyuan.io.progress import PROGRESS_FILE
from wenyuan.records.errors import BusyError, IncompleteError, InputError
from wenyuan.review.uploads import batch_folder, new_batch

Kind = Literal["digitize", "reprocess", "remove", "restore", "export"]
State = Literal["uploading", "waiting", "running", "done", "with failures", "failed", "cancelled"]
_ENDED = "done", "with failures", "failed", "cancelled"
_POLL_SECONDS = 0.3
_STOP_SECONDS = 40
_MOST_LINES = 30


@dataclass
class Job:
    kind: Kind
    title: str
    author: str
    arguments: list[str] = field(default_factory=list)  # after the command's name, without the archive
    state: State = "waiting"
    book: str = ""  # if it is for one that the archive has
    id: str = field(default_factory=new_batch)
    created: float = field(default_factory=time.time)
    messages: list[str] = field(default_factory=list)  # its failures and errors


class Jobs:
    """Those that write to the archive run one at a time. So do exports, beside them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.path / "jobs"
        self._lock = threading.RLock()
        self._stopped = threading.Event()
        self._threads = [threading.Thread(target=self._work, args=(each,), daemon=True) for each in (False, True)]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """What is running is interrupted, and goes on when the app next starts."""
        self._stopped.set()
        for thread in self._threads:
            thread.join()

    def listed(self) -> list[Job]:
        jobs = []
        for file in self._folder.glob("*/job.json"):
            with suppress(FileNotFoundError):
                jobs.append(Job(**json.loads(file.read_bytes())))
        return sorted(jobs, key=lambda job: job.created)

    def find(self, job_id: str) -> Job:
        for job in self.listed():
            if job.id == job_id:
                return job
        raise InputError("there is no such job")

    def shown(self, job: Job) -> dict[str, Any]:
        answer = {name: value for name, value in asdict(job).items() if name != "arguments"}
        with suppress(OSError):
            if job.state == "running":
                answer["progress"] = json.loads((self._folder / job.id / "progress.json").read_bytes())
        return answer

    def add(self, job: Job) -> Job:
        job.title = without_secrets(job.title)
        # An address's key stays in this process's environment, from which the command takes it.
        job.arguments = list(map(concealed, job.arguments))
        self._save(job)
        return job

    def change(self, job_id: str, state: State, only_from: tuple[State, ...], **fields: Any) -> bool:
        with self._lock:
            job = self.find(job_id)
            if job.state in only_from:
                self._save(replace(job, state=state, **fields))
            return job.state in only_from

    def dismiss(self, job_id: str) -> None:
        """Forget one that is not under way. Scans that no run has been given go with it."""
        with self._lock:
            job = self.find(job_id)
            if job.state not in ("uploading", *_ENDED):
                raise InputError("cancel the job first")
            if job.kind == "digitize" and not job.arguments:
                delete(batch_folder(self._store.path, job.id))
            delete(self._folder / job.id)

    def download(self, job_id: str) -> Path:
        folder = self._folder / self.find(job_id).id / "download"
        file = next(folder.glob("[!.]*"), None)
        if file is None:
            raise InputError("the export has not been made")
        return file

    def _save(self, job: Job) -> None:
        with replacing(self._folder / job.id / "job.json") as partial:
            partial.write_text(json.dumps(asdict(job), ensure_ascii=False), "utf-8")

    def _work(self, exports: bool) -> None:
        while not self._stopped.wait(_POLL_SECONDS):
            due = [
                job
                for job in self.listed()
                if job.state in ("waiting", "running") and (job.kind == "export") == exports
            ]
            if due and (exports or not self._store.is_busy("scans")):
                # Another app on the same archive may have taken it, and a user may have dismissed it.
                with (
                    suppress(Timeout, InputError),
                    FileLock(self._folder / f".{'exports' if exports else 'runs'}.lock", timeout=0),
                ):
                    self._run(due[0])

    def _run(self, job: Job) -> None:
        if not self.change(job.id, "running", ("waiting", "running"), messages=[]):
            return
        folder = self._folder / job.id
        try:
            code = self._exit_code(job, folder)
            told = (folder / "log.txt").read_text("utf-8", "replace").splitlines()
            if job.kind == "export" and code in (0, IncompleteError.exit_code):
                _pack(folder, job.title)
        except OSError as error:
            code = 1
            told = [f"error: {error}"]
        causes = [line.partition(": ")[2] for line in told if line.startswith(("failed: ", "error: "))]
        upload = f"{batch_folder(self._store.path, job.id)}{os.sep}"
        messages = [without_secrets(each.replace(upload, "")) for each in causes or told[-1:] * bool(code)]
        states: dict[int, State] = {0: "done", IncompleteError.exit_code: "with failures"}
        was_too_late = code == BusyError.exit_code and self._store.is_busy("scans")
        if was_too_late or (self._stopped.is_set() and code not in states):
            self.change(job.id, "waiting", ("running",))
        else:
            self.change(job.id, states.get(code, "failed"), ("running",), messages=messages[-_MOST_LINES:])

    def _exit_code(self, job: Job, folder: Path) -> int:
        place = {"digitize": ["--archive", "."], "export": [".", f"--out={folder / 'files'}"]}.get(job.kind, ["."])
        environment = os.environ | {PROGRESS_FILE: str(folder / "progress.json")}
        delete(folder / "progress.json")
        with (folder / "log.txt").open("wb") as log:
            # Paths are relative to the archive, which may have been moved since the job was made.
            command = [*WENYUAN, job.kind, *place, *job.arguments]
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(command, cwd=self._store.path, env=environment, **streams, **apart())
        while process.poll() is None:
            if self._stopped.wait(_POLL_SECONDS) or not self._is_running(job):
                interrupt(process)
                try:
                    process.wait(_STOP_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()
        return process.returncode

    def _is_running(self, job: Job) -> bool:
        return any(each.id == job.id and each.state == "running" for each in self.listed())


def _pack(folder: Path, title: str) -> None:
    """One file is offered as it is, and several as a ZIP."""
    files = folder / "files"
    download = folder / "download"
    for hidden in files.rglob(".wenyuan-output*"):
        hidden.unlink()
    written = [each for each in files.rglob("*") if each.is_file()]
    download.mkdir(exist_ok=True)
    if len(written) == 1:
        written[0].replace(download / written[0].name.lstrip("."))
    else:
        packed = Path(shutil.make_archive(str(folder / "packed"), "zip", files))
        packed.replace(download / portable_name(title.lstrip("."), ".zip"))
    shutil.rmtree(files)
