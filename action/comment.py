"""The Action's last step: keep one comment on the pull request up to date with the Markdown report.

It never fails the job. The verdict is the scan's, and a pull request from a fork has a token that cannot write.
"""

import itertools
import os
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from msgspec import Raw, Struct, json

PAGE_SIZE = 100
TIMEOUT_SECONDS = 30


class Author(Struct):
    login: str


class Comment(Struct):
    id: int
    body: str = ""
    user: Author | None = None


class Listed(Struct):
    """What the JSON report lists."""

    packages: list[Raw] = []
    added: list[Raw] = []
    removed: list[Raw] = []


def call[T](method: str, path: str, shape: type[T], body: str | None = None) -> T:
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json", "User-Agent": "bundlescan"}
    data = None if body is None else json.encode({"body": body})
    request = Request(os.environ["GITHUB_API_URL"] + path, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN'].strip()}")
    with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
        return json.decode(response.read(), type=shape)


def comments(path: str) -> Iterator[Comment]:
    for page in itertools.count(1):
        found = call("GET", f"{path}?per_page={PAGE_SIZE}&page={page}", list[Comment])
        yield from found
        if len(found) < PAGE_SIZE:
            return


def is_own(comment: Comment) -> bool:
    """Anyone can copy the marker into a comment of theirs, and could later edit what was written there."""
    login = comment.user.login if comment.user else ""
    if login.endswith("[bot]"):
        return True
    try:
        return call("GET", "/user", Author).login == login
    except HTTPError:  # the token is a bot's
        return False


def report_text(markdown: Path) -> str:
    if markdown.is_file():
        return markdown.read_text(encoding="utf-8")
    return "**bundlescan could not check this pull request.** The job's log says why.\n"


def has_news(report: Path) -> bool:
    """A pull request that changes no package gets no comment, unless it has one already."""
    return not report.is_file() or json.decode(report.read_bytes(), type=Listed) != Listed()


def update() -> None:
    environ = os.environ
    issues = f"/repos/{environ['GITHUB_REPOSITORY']}/issues"
    thread = f"{issues}/{environ['PULL_REQUEST']}/comments"
    marker = f"<!-- bundlescan {quote(environ['COMMAND'])} {quote(environ['FOLDER'])} -->"
    markdown = Path(environ["MARKDOWN"])
    body = f"{marker}\n{report_text(markdown)}"
    earlier = next((each for each in comments(thread) if each.body.startswith(marker) and is_own(each)), None)
    if earlier and earlier.body != body:
        call("PATCH", f"{issues}/comments/{earlier.id}", Raw, body)
    elif not earlier and has_news(markdown.with_suffix(".json")):
        call("POST", thread, Raw, body)


if __name__ == "__main__":
    try:
        update()
    except (OSError, HTTPException, ValueError) as error:
        is_refusal = isinstance(error, HTTPError) and error.code in (401, 403, 404)
        hint = " The job needs `pull-requests: write`, which a pull request from a fork does not get."
        cause = error if isinstance(error, OSError) else type(error).__name__  # other messages may quote the token
        print(f"::warning::bundlescan could not write its comment ({cause}).{hint if is_refusal else ''}")
