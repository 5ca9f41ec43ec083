"""Prompts out to files and replies back in: OpenAI's batch format, and text files for a chat window.

A job's name holds a tag of the run that it belongs to, so that no reply can land in another.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from core.collect.collector import Job
from core.common.errors import CallFailed, UserError
from core.common.files import json_lines, read_text, write_file
from core.common.outputs import starting_with, write_output
from core.methods.messages import Reply
from core.subjects.http_client import HttpClient
from core.subjects.transport import MAX_RESPONSE_BYTES

Results = list[tuple[Job, Reply | CallFailed]]
REQUESTS = starting_with("export (to read results, use --import-batch)", r'{"custom_id": "[\w-]+", "method": "POST"')


def job_name(job: Job, tag: str) -> str:
    return f"{job.key + 1:04}-{tag}"


def export_batch(path: Path, jobs: Iterable[Job], tag: str, client: HttpClient) -> None:
    requests = (
        {
            "custom_id": job_name(job, tag),
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": client.request(job.request.prompt),
        }
        for job in jobs
    )
    write_output(path, "".join(json.dumps(request) + "\n" for request in requests), REQUESTS)


def import_batch(path: Path, jobs: Iterable[Job], tag: str, client: HttpClient) -> Results:
    """The whole file is read before anything is saved, so that a bad line changes nothing."""
    results: Results = []
    waiting = _by_name(jobs, tag)
    for where, line in json_lines(path):
        if not {"response", "error"} & line.keys():
            raise UserError(f"{where} holds no result. Import the batch's output file, not its requests.")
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
    """An empty file is not yet an answer."""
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
    """None for a job that has its reply already."""
    if not re.fullmatch(rf"\d{{4,}}-{tag}", name):
        raise UserError(f"{where} answers none of these prompts, whose names are like 0001-{tag}.")
    return waiting.pop(name, None)


def _batch_result(line: Mapping[str, Any], job: Job, client: HttpClient) -> Reply | CallFailed:
    response = line["response"] if isinstance(line.get("response"), dict) else {}
    status = response["status_code"] if isinstance(response.get("status_code"), int) else 200
    try:
        return client.interpret(
            status, {"error": line["error"]} if line.get("error") else response.get("body"), job.request.prompt
        )
    except CallFailed as failure:
        return failure
