"""Measures blindrun against its speed targets, as ratios taken in one run. See docs/performance.md.

usage: bench.py BLINDRUN [ROW ...]    Linux only. PROMPTFOO names a promptfoo program to measure beside it.
"""

from __future__ import annotations

import asyncio
import ctypes
import http.client
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

ATTEMPTS, JOBS, TRIES = 1000, 8, 3
FINDING = "The fee is taken off two times in refund, so shoppers get too little money back."
REPLY = json.dumps({"verdict": "changes_required", "findings": [{"id": "F1", "text": FINDING}]})
SHELL_AGENT = '{kind: command, dir: agent, command: [sh, "{dir}/review.sh"]}'
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Cost:
    wall: float
    cpu: float
    mib: float


def measure(command: list[str], cwd: Path, stdin: str = "", exits: tuple[int, ...] = (0,)) -> Cost:
    """Counts every descendant: as a subreaper, this process inherits the ones that bubblewrap leaves unreaped."""
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as errors:
        given.write(stdin)
        given.seek(0)
        started = time.monotonic()
        child = subprocess.Popen(command, cwd=cwd, stdin=given, stdout=subprocess.DEVNULL, stderr=errors)
        cost = Cost(0, 0, 0)
        while True:
            try:
                pid, status, usage = os.wait4(-1, 0)
            except ChildProcessError:
                return cost
            cost.cpu += usage.ru_utime + usage.ru_stime
            if pid == child.pid:
                cost.wall, cost.mib = time.monotonic() - started, usage.ru_maxrss / 1024
                child.returncode = os.waitstatus_to_exitcode(status)
                if child.returncode not in exits:
                    errors.seek(0)
                    sys.exit(f"{command} exited with {child.returncode}:\n{errors.read()}")


def medians(*tries: Callable[[], Cost]) -> list[Cost]:
    """Takes the tries in turn, so that a change in the machine's load hits all alike."""
    rounds = [[one() for one in tries] for _ in range(TRIES)]
    middle = statistics.median
    return [
        Cost(middle(c.wall for c in costs), middle(c.cpu for c in costs), middle(c.mib for c in costs))
        for costs in zip(*rounds, strict=True)
    ]


def row(work: str, ratio: float, target: float, detail: str, at_least: bool = False) -> None:
    is_met = ratio >= target if at_least else ratio <= target
    wanted = f"{'≥' if at_least else '≤'} {target:.3g}"
    print(f"| {work} | {detail} | {ratio:.2f} | {wanted} | {'met' if is_met else 'MISSED'} |", flush=True)


class Project:
    def __init__(self, blindrun: str, folder: Path) -> None:
        self.blindrun, self.folder = blindrun, Path(tempfile.mkdtemp(dir=folder))
        self.write("corpus/refund/task.yaml", "goal: Let shoppers return an order.\n")
        self.write("corpus/refund/snapshots/a/refund.py", "def refund(total, fee):\n    return total - fee - fee\n")
        defect = "The refund handler subtracts the shipping fee twice, so customers are refunded too little."
        key = {"format": 1, "defects": {"fee": {"description": defect}}, "snapshots": {"a": {"defects": ["fee"]}}}
        self.write("corpus/refund/key.yaml", json.dumps(key))
        self.write("agent/review.sh", f"echo '{REPLY}'\n")

    def write(self, path: str, text: str) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def call(self, *arguments: str, cores: str | None = None) -> Cost:
        return measure([*(["taskset", "-c", cores] if cores else []), self.blindrun, *arguments], self.folder)

    def run(self, repeats: int, settings: str, agent: str = SHELL_AGENT, jobs: int = JOBS, out: str = "run") -> Cost:
        arms = f"agents: {{r: {agent}}}\narms: {{x: {{reviewer: r}}}}"
        self.write("blindrun.yaml", f"format: 1\nrepeats: {repeats}\n{arms}\n{settings}\n")
        shutil.rmtree(self.folder / out, ignore_errors=True)
        return self.call("run", "--out", out, "--jobs", str(jobs), "--yes")

    def xargs(self, command: list[str]) -> Cost:
        return measure(["xargs", f"-P{JOBS}", "-n1", *command], self.folder, "x\n" * ATTEMPTS)


def unisolated(project: Project) -> None:
    ours, floor = medians(
        lambda: project.run(ATTEMPTS, "isolation: none"), lambda: project.xargs(["sh", "agent/review.sh"])
    )
    row(
        "`none`, CPU against `xargs`",
        ours.cpu / floor.cpu,
        2,
        f"{ours.cpu:.2f} s and {ours.mib:.0f} MiB, against {floor.cpu:.2f} s",
    )
    promptfoo = os.environ.get("PROMPTFOO")
    if not promptfoo:
        print("| `none`, CPU against promptfoo | not measured: PROMPTFOO is not set | | | |")
        return
    tests = [{"vars": {"n": n}, "assert": [{"type": "contains", "value": "fee"}]} for n in range(ATTEMPTS)]
    project.write(
        "promptfoo.json", json.dumps({"prompts": ["{{n}}"], "providers": ["exec: sh agent/review.sh"], "tests": tests})
    )
    quiet = [f"PROMPTFOO_DISABLE_{what}=1" for what in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")]
    offline = [
        "unshare",
        "--map-current-user",
        "--net",
        "env",
        *quiet,
        f"PROMPTFOO_CONFIG_DIR={project.folder}/promptfoo",
    ]
    flags = ["-c", "promptfoo.json", "-j", str(JOBS), "--no-cache", "--no-table", "--no-progress-bar"]
    theirs = measure([*offline, promptfoo, "eval", *flags], project.folder)
    row(
        "`none`, CPU against promptfoo",
        ours.cpu / theirs.cpu,
        1 / 6,
        f"{ours.cpu:.2f} s, against {theirs.cpu:.1f} s and {theirs.mib:.0f} MiB",
    )


def bubblewrap_command(project: Project) -> list[str]:
    """Asks a sandboxed agent how it was started, and points that command at the project's own folders."""
    project.write("spy/review.sh", f"cat /proc/1/cmdline >&2; echo '{REPLY}'\n")
    project.run(1, "isolation: namespaces", SHELL_AGENT.replace("dir: agent", "dir: spy"))
    call = subprocess.check_output([project.blindrun, "report", "run", "--format", "jsonl"], cwd=project.folder)
    words: list[str] = json.loads(call)["stderr"].split("\0")[:-1]
    for at, word in enumerate(words):
        if word == "--json-status-fd":
            words[at + 1] = "2"
        if word == "/etc" and words[at - 2] == "--ro-bind":
            words[at - 1] = "/etc"
        if word in ("/job/work", "/job/agent") and words[at - 2] == "--ro-bind":
            words[at - 1] = str(project.folder / ("agent" if word == "/job/agent" else "corpus/refund/snapshots/a"))
    return words


def namespaces(project: Project) -> None:
    command = bubblewrap_command(project)
    ours, floor = medians(lambda: project.run(ATTEMPTS, "isolation: namespaces"), lambda: project.xargs(command))
    row(
        "`namespaces`, CPU against `xargs` with bubblewrap",
        ours.cpu / floor.cpu,
        1.25,
        f"{ours.cpu:.2f} s, against {floor.cpu:.2f} s",
    )


async def answer_slowly(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    choice = {"message": {"role": "assistant", "content": REPLY}, "finish_reason": "stop"}
    body = json.dumps({"model": "mock", "choices": [choice], "usage": {"prompt_tokens": 900, "completion_tokens": 40}})
    response = f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n{body}"
    try:
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            await asyncio.sleep(1)
            writer.write(response.encode())
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


def api(project: Project) -> None:
    calls, at_once = 2000, 200
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(answer_slowly, "127.0.0.1", 0, backlog=2 * at_once))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    agent = f'{{kind: openai-chat, model: mock, base_url: "http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"}}'
    cost = project.run(calls, "budget_usd: 1000\nprices: {mock: {input: 1, output: 5}}", agent, at_once)
    ideal = calls / at_once
    row(
        "2,000 API calls of 1 s, 200 at a time",
        cost.wall / ideal,
        1.1,
        f"{cost.wall:.2f} s, against an ideal {ideal:.0f} s",
    )


def large_packet(small: Project) -> None:
    large = Project(small.blindrun, small.folder.parent)
    for n in range(20_000):
        large.write(f"corpus/refund/context/package{n % 200}/module{n}.py", f"def value_{n}():\n    return {n}\n" * 10)
    many, one, smalls = medians(lambda: large.run(50, ""), lambda: large.run(1, ""), lambda: small.run(50, ""))
    detail = f"{many.wall:.2f} s, against {one.wall:.2f} s for one and {smalls.wall:.2f} s for 50 small"
    row("50 attempts on 20,000 files", many.wall / (one.wall + smalls.wall), 2, detail)


def scale(project: Project) -> None:
    def costs(attempts: int) -> dict[str, Cost]:
        out = f"run{attempts}"
        found = {"run": project.run(attempts, "isolation: none", out=out)}
        commands = {"regrade": [out], "compare": [out, out], "report": [out, "--format", "html"]}
        for name, arguments in commands.items():
            found[name] = min((project.call(name, *arguments) for _ in range(TRIES)), key=lambda cost: cost.wall)
        return found

    tenth, whole = costs(10_000), costs(100_000)
    for name, cost in whole.items():
        row(
            f"`{name}`, 100,000 attempts against 10,000",
            cost.wall / tenth[name].wall,
            11,
            f"{cost.wall:.2f} s, against {tenth[name].wall:.2f} s",
        )
    peaks = ", ".join(f"{name} {cost.mib:.0f}" for name, cost in whole.items())
    row("Peak MiB at 100,000 attempts", max(cost.mib for cost in whole.values()), 150, peaks)


def cores(project: Project) -> None:
    """Beside it stands what two processes that share nothing gain, which is all that this machine's cores allow."""
    project.run(20_000, "isolation: none")
    shutil.copytree(project.folder / "run", project.folder / "copy")
    both = 'taskset -c 0 "$0" regrade run & taskset -c 1 "$0" regrade copy; wait $!'
    one, two, apart = medians(
        partial(project.call, "regrade", "run", cores="0"),
        partial(project.call, "regrade", "run", cores="0,1"),
        partial(measure, ["sh", "-c", both, project.blindrun], project.folder),
    )
    detail = f"{two.wall:.2f} s, against {one.wall:.2f} s; separate processes gain {2 * one.wall / apart.wall:.2f}"
    row("`regrade` of 20,000, two cores against one", one.wall / two.wall, 1.6, detail, at_least=True)


def large_replies(project: Project) -> None:
    project.write("agent/review.sh", f"echo \"$$ {'thinking ' * 22_000}\"; echo '{REPLY}'\n")
    many, few = project.run(5000, "isolation: none"), project.run(500, "isolation: none")
    row("Peak MiB with 5,000 replies of 200 KB", many.mib, 150, f"{few.mib:.0f} with 500")


class Viewer:
    """A running `blindrun view`, asked as its page asks it."""

    def __init__(self, project: Project) -> None:
        command = [project.blindrun, "view", "run", "--json"]
        self.process = subprocess.Popen(command, cwd=project.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self.process.stdout
        url = urlsplit(json.loads(b"".join(self.process.stdout.readline() for _ in range(3)))["url"])
        self.connection = http.client.HTTPConnection(url.netloc)
        self.headers = {
            "authorization": f"Bearer {url.query.removeprefix('token=')}",
            "content-type": "application/json",
        }

    def ask(self, path: str, body: object = None) -> Any:
        self.connection.request(
            "POST" if body else "GET", f"/api/{path}", json.dumps(body) if body else None, self.headers
        )
        response = self.connection.getresponse()
        if response.status != http.client.OK:
            sys.exit(f"the viewer refused {path}: {response.read().decode()}")
        return json.load(response)

    def next_card(self) -> Any:
        return self.ask(f"finding?id={self.ask('state')['queue']['items'][0]['id']}")


def large_run(project: Project, cases: int, attempts: int) -> None:
    """Two arms on cases with a pair of snapshots and eight defects. Of a review's six findings, four are its own."""
    shutil.rmtree(project.folder / "corpus")
    topics = ["cursor", "lease", "quota", "cookie", "checksum", "deadline", "ledger", "manifest"]
    story = "is read before the lock is taken and written after it is released, so that two callers can lose an update"
    for n in range(cases):
        defects = {
            topic: {"description": f"The {topic} of shard {n} {story}, and no error is raised."} for topic in topics
        }
        key = {"format": 1, "defects": defects, "snapshots": {"a": {"defects": topics}, "b": {"defects": []}}}
        project.write(f"corpus/case{n}/key.yaml", json.dumps(key))
        project.write(f"corpus/case{n}/task.yaml", f"goal: Move shard {n} to the new store.\n")
        for snapshot in "ab":
            project.write(f"corpus/case{n}/snapshots/{snapshot}/shard.py", f"{snapshot} = load({n})\n" * 40)
    remark = "is parsed again on each request, which wastes time under load and hides malformed input from the caller"
    texts = ["Two callers can lose an update of the quota, which is read without the lock.", f"The template {remark}."]
    texts += [f"The option PROCESS{n} {remark}; it should be checked once, when the service starts." for n in range(4)]
    findings = [{"id": f"F{n}", "text": text, "file": "shard.py", "line": n + 1} for n, text in enumerate(texts)]
    reply = json.dumps({"verdict": "changes_required", "findings": findings}).replace("PROCESS", "'$$'_")
    project.write("agent/review.sh", f"echo '{reply}'\n")
    settings = (
        f"repeats: {attempts // (4 * cases)}\nisolation: none\ngates: [{{metric: false_positive_rate, max: 0.1}}]"
    )
    arms = f"agents: {{r: {SHELL_AGENT}}}\narms: {{x: {{reviewer: r}}, y: {{reviewer: r}}}}"
    project.write("blindrun.yaml", f"format: 1\n{arms}\n{settings}\n")
    measure([project.blindrun, "run", "--out", "run", "--jobs", str(JOBS)], project.folder, exits=(1, 3))


def rulings(project: Project) -> None:
    large_run(project, cases=100, attempts=20_000)
    export = project.call("adjudicate", "run", "--export", "all.csv", "--all")
    written = (project.folder / "all.csv").stat().st_size / 2**20
    row("Peak MiB of an export at 20,000 attempts", export.mib, 200, f"{written:.0f} MiB in {export.wall:.1f} s")

    store, viewer, waits = project.folder / "run/run.sqlite", Viewer(project), []
    try:
        card, before = viewer.next_card(), store.stat().st_size
        for decision in ["false", "tolerated", "no_match", "new_defect"] * 5:
            started = time.monotonic()
            viewer.ask("rulings", {"id": card["id"], "decision": decision, "seen": card["seen"]})
            card = viewer.next_card()
            waits.append(1000 * (time.monotonic() - started))
    finally:
        viewer.process.kill()
        viewer.process.wait()
    growth = (store.stat().st_size - before) / len(waits) / 1024
    detail = f"median {statistics.median(waits):.0f} ms; each adds {growth:.0f} KiB to a store of {before >> 20} MiB"
    row("Milliseconds until the slowest of 20 rulings shows, at 20,000 attempts", max(waits), 200, detail)


def history(project: Project) -> None:
    """Each run is a copy of one with 50 cases and two arms. The first listing has to make every summary."""
    for n in range(49):
        shutil.copytree(project.folder / "corpus/refund", project.folder / f"corpus/refund{n}")
        project.write(f"corpus/refund{n}/context/name", f"{n}\n")
    arms = f"agents: {{r: {SHELL_AGENT}}}\narms: {{x: {{reviewer: r}}, y: {{reviewer: r}}}}"
    project.write("blindrun.yaml", f"format: 1\nisolation: none\nrepeats: 3\n{arms}\n")
    project.call("run", "--out", "reports/0")
    for n in range(1, 500):
        ignored = shutil.ignore_patterns("summary.json", "*.html")
        shutil.copytree(project.folder / "reports/0", project.folder / f"reports/{n}", ignore=ignored)
    first = project.call("runs")
    listing, trend = medians(partial(project.call, "runs"), partial(project.call, "trend", "--format", "html"))
    row("`runs` of 500, in seconds", listing.wall, 1, f"{listing.wall:.2f} s, and {first.wall:.1f} s with no summaries")
    row("`trend` of 500 as a page, in seconds", trend.wall, 1, f"{trend.wall:.2f} s")


def main(blindrun: str, *wanted: str) -> None:
    every = (unisolated, namespaces, api, large_packet, scale, cores, large_replies, rulings, history)
    rows = {one.__name__: one for one in every}
    if unknown := set(wanted) - set(rows):
        sys.exit(f"there is no row {', '.join(unknown)}; choose from {', '.join(rows)}")
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        sys.exit("cannot become a subreaper, so CPU would be undercounted")
    print("| Work | Measured | Ratio | Target | |\n|---|---|---|---|---|")
    for name in wanted or rows:
        with tempfile.TemporaryDirectory() as folder:
            rows[name](Project(os.path.abspath(blindrun), Path(folder)))


if __name__ == "__main__":
    main(*sys.argv[1:])
