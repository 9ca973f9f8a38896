"""The ways in which benchmarks reach ketlab: MCP, the command line, and the page in Chromium."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from offline import offline_environment
from selenium import webdriver
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

T = TypeVar("T")

KETLAB = os.environ.get("KETLAB_BINARY", str(Path(__file__).parents[1] / "target/release/ketlab"))
CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--window-size=1440,900",
]  # fmt: skip


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best_of(repeats: int, work: Callable[[], T]) -> tuple[float, T]:
    return min((timed(work) for _ in range(repeats)), key=lambda run: run[0])


@contextmanager
def started(*arguments: str) -> Iterator[subprocess.Popen[str]]:
    """A ketlab process with a home and a journal of its own."""
    with tempfile.TemporaryDirectory() as home, offline_environment(Path(home)) as environment:
        quiet = subprocess.DEVNULL if "serve" in arguments else None
        command = [KETLAB, *arguments, "--journal", str(Path(home) / "journal")]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=quiet, env=environment, text=True
        ) as process:
            try:
                yield process
            finally:
                process.kill()


def command_line(*arguments: str, text: str = "") -> tuple[Any, float]:
    """A command's JSON output, given `text` as its input, and its peak resident memory in MiB."""
    with started(*arguments) as process:
        assert process.stdin and process.stdout
        with process.stdin:
            process.stdin.write(text)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"ketlab {' '.join(arguments)} failed")
    return json.loads(output), usage.ru_maxrss / 1024


class Mcp:
    """A bare client, so that a timing holds the server's work and little else."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self.input, self.output, self.last_id = process.stdin, process.stdout, 0
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.input, flush=True)

    def request(self, method: str, **params: Any) -> Any:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        return json.loads(self.output.readline())["result"]

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self.request("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise RuntimeError(result["content"][0]["text"])
        return result["structuredContent"]


@contextmanager
def mcp(threads: int) -> Iterator[Mcp]:
    with started("mcp", "--threads", str(threads)) as process:
        yield Mcp(process)


class Page:
    """The Composer in headless Chromium."""

    def __init__(self, driver: webdriver.Chrome, journal: Path) -> None:
        self.driver, self.journal = driver, journal

    def script(self, body: str, *arguments: Any) -> Any:
        return self.driver.execute_script(body, *arguments)

    def wait_for(self, expression: str) -> Any:
        # Slow polling leaves the cores to the workers; the page times itself.
        return WebDriverWait(self.driver, 900, 0.25).until(lambda _: self.script(f"return {expression}"))

    def type_in(self, element_id: str, text: str) -> None:
        self.wait_for(f"document.getElementById('{element_id}')")
        self.script(
            "const field = document.getElementById(arguments[0]); field.value = arguments[1];"
            "field.dispatchEvent(new Event('input', {bubbles: true}))",
            element_id,
            text,
        )

    def choose(self, element_id: str, label: str) -> None:
        Select(self.wait_for(f"document.getElementById('{element_id}')")).select_by_visible_text(label)

    def run(self, button_id: str, results_id: str) -> tuple[float, Any]:
        """Clicks a button, and gives the seconds until its result was recorded, with the record."""
        results = f"document.getElementById('{results_id}').dataset"
        before = self.script(f"return {results}.runId")
        self.script(f"document.getElementById('{button_id}').click()")
        run_id = self.wait_for(f"{results}.runId != {json.dumps(before)} && {results}.runId")
        return float(self.script(f"return {results}.elapsedMs")) / 1000, self.record(run_id)

    def record(self, run_id: str) -> Any:
        return json.loads((self.journal / "runs" / f"{run_id}.json").read_text())


@contextmanager
def page(screen: str = "circuit") -> Iterator[Page]:
    options = webdriver.ChromeOptions()
    for flag in CHROMIUM_FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with started("serve", "--port", "0", "--no-open") as relay, webdriver.Chrome(options, service) as driver:
        assert relay.stdout and isinstance(relay.args, list)
        driver.get(relay.stdout.readline().strip())
        opened = Page(driver, Path(relay.args[-1]))
        opened.wait_for(f"""document.querySelector('nav a[href="#{screen}"]')""").click()
        yield opened
