"""One page in headless Chromium, driven through the DevTools protocol over a pair of pipes."""

import base64
import itertools
import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any, Self

from harness.programs import program
from harness.server import PATIENCE, wait_until

_FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--lang=en-US",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Browser:
    """`problems` gathers uncaught exceptions and console errors, such as blocked content."""

    def __init__(self, profile: Path) -> None:
        flags = [*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # Chromium reads commands from descriptor 3 and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self._process = subprocess.Popen(
            [*shell, program("chromium"), *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._ids = itertools.count(1)
        self._unread = b""
        self._session: dict[str, str] = {}
        self.problems: list[str] = []
        self.requested: list[str] = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.communicate(timeout=PATIENCE)

    def open(self, url: str, width: int = 1280, height: int = 900) -> None:
        self.send("Page.navigate", url="about:blank")
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        self.problems.clear()
        self.requested.clear()
        self.send("Page.navigate", url=url)
        self.wait_for("location.href != 'about:blank' && document.readyState == 'complete'")

    def evaluate(self, script: str) -> Any:
        answer = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, script: str) -> Any:
        return wait_until(lambda: self.evaluate(script))

    def texts(self, selector: str) -> list[str]:
        """The text of each visible element that matches."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(
            self.evaluate(f"{found}.filter(e => e.checkVisibility()).map(e => e.innerText)")
        )

    def click(self, selector: str) -> None:
        self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")

    def fill(self, selector: str, value: str) -> None:
        self.evaluate(
            f"{{ const input = document.querySelector({json.dumps(selector)});"
            f"input.value = {json.dumps(value)};"
            "for (const type of ['input', 'change']) input.dispatchEvent(new Event(type)); }"
        )

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))

    def send(self, method: str, **params: object) -> Any:
        assert self._process.stdin is not None
        number = next(self._ids)
        command = {"id": number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != number:
            self._note(message.get("method"), message.get("params"))
        assert "error" not in message, message
        return message["result"]

    def _receive(self) -> Any:
        output = self._process.stdout
        assert output is not None
        while b"\0" not in self._unread:
            ready = select.select([output], [], [], PATIENCE)[0]
            if not ready or not (more := os.read(output.fileno(), 1 << 20)):
                raise ConnectionError("Chromium stopped answering")
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def _note(self, event: str, details: Any) -> None:
        if event == "Runtime.exceptionThrown":
            self.problems.append(json.dumps(details["exceptionDetails"]))
        elif event == "Log.entryAdded" and details["entry"]["level"] == "error":
            self.problems.append(details["entry"]["text"])
        elif event == "Network.requestWillBeSent":
            self.requested.append(details["request"]["url"])
