"""Runs the examples in the README and docs, each page against one fresh server.

- In a `redis` block, lines that start with "> " are commands, and the others are what redis-cli
  prints. A line of "..." stands for any lines.
- `python` blocks are executed, and share their variables.
- In `sh` blocks, lines that start with "redis-cli " must succeed.

A block is left out if `<!-- not run -->` is on the line before it.
"""

import re
import subprocess

import pytest
import redis

from harness.programs import ROOT, program

BLOCK = re.compile(r"^(<!-- not run -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page):
    for skipped, language, text in BLOCK.findall(page.read_text()):
        if language == "sh":
            lines = text.replace("\\\n", " ").splitlines()
            text = "\n".join(line for line in lines if line.startswith("redis-cli "))
        if text and not skipped and language in ("redis", "python", "sh"):
            yield language, text


def run_transcript(text, port):
    lines = text.splitlines()
    commands = "".join(f"{line[2:]}\n" for line in lines if line.startswith("> "))
    replies = [line.strip() for line in lines if line.strip() and not line.startswith("> ")]
    command = [program("redis-cli"), "-p", str(port), "--no-raw"]
    output = subprocess.check_output(command, input=commands, text=True, timeout=60)
    output = re.sub(r"^\(\d+\.\d+s\)$", "", output, flags=re.MULTILINE)  # a slow reply's time
    printed = "".join(f"{line.strip()}\n" for line in output.splitlines() if line.strip())
    pattern = "".join(r"(.*\n)*?" if line == "..." else f"{re.escape(line)}\n" for line in replies)
    assert re.fullmatch(pattern, printed), f"The page says:\n{text}\nThe server said:\n{output}"


def run_shell(text, port, folder):
    text = text.replace(" -p 6379", "")
    assert not re.search(r"redis-cli.* -[hpsu] ", text), f"This needs another server:\n{text}"
    prelude = f'redis-cli() {{ "{program("redis-cli")}" -e -p {port} "$@"; }}'
    script = ["bash", "-eo", "pipefail", "-c", f"{prelude}\n{text}"]
    subprocess.run(script, cwd=folder, stdin=subprocess.DEVNULL, timeout=60, check=True)


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = [page for page in PAGES if page.exists()]


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples(cardis, page, monkeypatch, tmp_path):
    original = redis.Connection.__init__

    def connect_to_cardis(self, **options):
        original(self, **options | {"host": "127.0.0.1", "port": cardis.port})

    monkeypatch.setattr(redis.Connection, "__init__", connect_to_cardis)
    monkeypatch.chdir(tmp_path)
    variables = {}
    for language, text in examples(page):
        if language == "redis":
            run_transcript(text, cardis.port)
        elif language == "sh":
            run_shell(text, cardis.port, tmp_path)
        else:
            exec(compile(text, page.name, "exec"), variables)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
