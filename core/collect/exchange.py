"""Prompts out to files and replies back in: OpenAI's batch format, and text files for a chat window.

A job's name holds a tag of the run that it belongs to, so that no reply can land in another.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.collect.jobs import Job
from core.common.errors import CallFailed, UserError
from core.common.files import json_lines, read_text, write_file
from core.common.outputs import check_output, starting_with, write_output
from core.methods.messages import Reply
from core.subjects.seeds import with_own_seed
from core.subjects.subject import MAX_RESPONSE_BYTES

if TYPE_CHECKING:
    from core.subjects.http_client import HttpClient

MAX_BATCH_REQUESTS, MAX_BATCH_BYTES = 50_000, 200_000_000  # of one file, at OpenAI
Results = list[tuple[Job, Reply | CallFailed]]
REQUESTS = starting_with("export (to read results, use --import-batch)", r'{"custom_id": "[\w-]+", "method": "POST"')


def job_name(job: Job, tag: str) -> str:
    return f"{job.key + 1:04}-{tag}"


def export_batch(path: Path, jobs: Iterable[Job], tag: str, client: "HttpClient") -> dict[Path, int]:
    """Write as many files as a batch's limits call for, and return the number of requests in each."""
    parts: list[list[str]] = [[]]
    size = 0
    for job in jobs:
        request = {"custom_id": job_name(job, tag), "method": "POST", "url": f"/v1{client.endpoint}"}
        body = with_own_seed(client.body(job.request), job.meta)
        line = json.dumps(request | {"body": body}) + "\n"  # ASCII, so a character is a byte
        if len(parts[-1]) == MAX_BATCH_REQUESTS or size + len(line) > MAX_BATCH_BYTES:
            parts.append([])
            size = 0
        parts[-1].append(line)
        size += len(line)
    files = {_part(path, number): lines for number, lines in enumerate(parts, 1)}
    for file in files:
        check_output(file, REQUESTS)
    for file, lines in files.items():
        write_output(file, "".join(lines), REQUESTS)
    # A part that is left from a larger export of this run would be paid for twice.
    of_this_run = starting_with("export", rf'{{"custom_id": "\d+-{tag}", "method"')
    later_parts = (_part(path, number) for number in count(len(files) + 1))
    for file in takewhile(lambda file: file.is_file() and of_this_run.recognises(file), later_parts):
        file.unlink()
    return {file: len(lines) for file, lines in files.items()}


def import_batch(paths: Iterable[Path], jobs: Iterable[Job], tag: str, client: "HttpClient") -> Results:
    """Return the results in a batch's output and error files. All are read first, so a bad line changes nothing."""
    results: Results = []
    waiting = _by_name(jobs, tag)
    for where, line in chain.from_iterable(map(json_lines, paths)):
        if not {"response", "error"} & line.keys():
            raise UserError(f"{where} holds no result. Import the batch's output and error files, not its requests.")
        if job := _claim(waiting, str(line.get("custom_id")), tag, where):
            result = _batch_result(line, job, client)
            results.append((job, result))
            if isinstance(result, CallFailed):  # a later line may hold its retry
                waiting[job_name(job, tag)] = job
    return results


def print_prompts(folder: Path, jobs: Iterable[Job], tag: str) -> str:
    """Write a text file a prompt, and return what the user is to do with them."""
    (folder / "answers").mkdir(parents=True, exist_ok=True)
    for job in jobs:
        write_file(folder / f"{job_name(job, tag)}.txt", job.request.prompt)
    return (
        f"The prompts are in {folder}. Ask each in a fresh conversation, with no system prompt and with memory off.\n"
        f"Save each whole reply under the same file name in {folder / 'answers'}.\n"
        f"Then repeat this command with --read-answers in place of --print-prompts."
    )


def read_answers(folder: Path, jobs: Iterable[Job], tag: str) -> Iterator[tuple[Job, Reply]]:
    """Yield the replies that were saved as text files. An empty file is not yet an answer."""
    waiting = _by_name(jobs, tag)
    for path in sorted((folder / "answers").iterdir()):
        # Editors add a second .txt, and systems leave files of their own.
        name = path.name.lower().partition(".")[0]
        if name in ("", "desktop", "thumbs") or path.name.endswith("~"):
            continue
        if path.suffix.lower() not in (".txt", ".md", ""):
            raise UserError(f"{path} is not plain text. Save the reply as {name}.txt.")
        text = read_text(path, MAX_RESPONSE_BYTES)
        if text.strip() and (job := _claim(waiting, name, tag, str(path))):
            if text.split() == job.request.prompt.split():
                raise UserError(f"{path} holds the prompt. Save the model's reply there instead.")
            yield job, Reply(text)


def _by_name(jobs: Iterable[Job], tag: str) -> dict[str, Job]:
    return {job_name(job, tag): job for job in jobs}


def _claim(waiting: dict[str, Job], name: str, tag: str, where: str) -> Job | None:
    """Take the job of this name from those waiting. Return None if it has its reply already."""
    if not re.fullmatch(rf"\d{{4,}}-{tag}", name):
        raise UserError(f"{where} answers none of these prompts, whose names are like 0001-{tag}.")
    return waiting.pop(name, None)


def _part(path: Path, number: int) -> Path:
    return path if number == 1 else path.with_name(f"{path.stem}.part{number}{path.suffix}")


def _batch_result(line: Mapping[str, Any], job: Job, client: "HttpClient") -> Reply | CallFailed:
    response = line["response"] if isinstance(line.get("response"), dict) else {}
    status = response["status_code"] if isinstance(response.get("status_code"), int) else 200
    body = response.get("body")
    if error := line.get("error"):
        body = error if isinstance(error, dict) and "error" in error else {"error": error}  # vLLM nests it
    try:
        return client.interpret(status, json.dumps(body), client.body(job.request), where="The batch")
    except CallFailed as failure:
        return failure
