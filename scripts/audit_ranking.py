"""Measures how many pairs of review tools an audit by sample tells apart, beside all labels. See docs/audit.md.

usage: audit_ranking.py BLINDRUN LABELLED.jsonl [DRAWS]
The labels stand in for the person. It fails if `compare` keeps too few pairs, or puts one the wrong way round.
"""

import csv
import itertools
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Pair = tuple[str, str]

ROWS_A_TOOL = 30
LEAST_SHARE = 0.7
# The one judge whose matches name the findings of the file.
JUDGE = "opus-4.5"


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def stated_defects(reviews: list[Json]) -> dict[tuple[str, tuple[str, ...]], set[str]]:
    """The defects that each finding states, by case and text. A find that JUDGE missed goes to the nearest finding."""
    stated: dict[tuple[str, tuple[str, ...]], set[str]] = {}
    for review in reviews:
        findings = {finding["id"]: finding["text"] for finding in review["findings"]}
        for defect in review["expected"]:
            if findings and review["labels"][defect["id"]]:
                shared = {text: len(words(text) & words(defect["text"])) for text in findings.values()}
                nearest = max(shared, key=shared.__getitem__)
                text = findings.get(review["judges"][JUDGE]["found"].get(defect["id"]), nearest)
                stated.setdefault((review["group"], tuple(text.split())), set()).add(defect["id"])
    return stated


def write_project(folder: Path, reviews: list[Json]) -> list[str]:
    """JSON is YAML, so each file is written as that."""

    def write(path: str, *values: object) -> None:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values))

    for case, review in {review["group"]: review for review in reviews}.items():
        defects = {defect["id"]: {"description": defect["text"]} for defect in review["expected"]}
        write(f"corpus/{case}/task.yaml", {"goal": review["title"]})
        write(f"corpus/{case}/snapshots/a/case", case)
        write(f"corpus/{case}/key.yaml", {"format": 1, "defects": defects, "snapshots": {"a": {"defects": [*defects]}}})
    tools = sorted({review["tool"] for review in reviews})
    for tool in tools:
        own = [review for review in reviews if review["tool"] == tool]
        write(f"{tool}.jsonl", *({"case": review["group"], "findings": review["findings"]} for review in own))
    agents = {tool: {"kind": "recorded", "file": f"{tool}.jsonl"} for tool in tools}
    write("blindrun.yaml", {"format": 1, "agents": agents, "arms": {tool: {"reviewer": tool} for tool in tools}})
    return tools


class Bench:
    def __init__(self, binary: Path, folder: Path, reviews: list[Json]) -> None:
        self.binary, self.folder, self.stated = binary, folder, stated_defects(reviews)
        self.tools = write_project(folder, reviews)
        self.blindrun("run", "--out", "unruled")

    def blindrun(self, *arguments: str) -> Json:
        done = subprocess.run([self.binary, *arguments, "--json"], cwd=self.folder, capture_output=True, text=True)
        if done.returncode not in (0, 1):
            sys.exit(f"blindrun {' '.join(arguments)} exited {done.returncode}:\n{done.stderr}")
        printed: Json = json.loads(done.stdout)
        return printed

    def ruled_copy(self, name: str, *flags: str) -> Json:
        """Rules on what `adjudicate` exports with these flags, and gives the report."""
        shutil.copytree(self.folder / "unruled", self.folder / name)
        self.blindrun("adjudicate", name, "--export", f"{name}.csv", *flags)
        with open(self.folder / f"{name}.csv", encoding="utf-8-sig", newline="") as sheet:
            rows = list(csv.DictReader(sheet))
        with open(self.folder / "ruled.csv", "w", newline="") as sheet:
            writer = csv.writer(sheet)
            writer.writerow(["id", "ruling", "defect"])
            for row in rows:
                # A spreadsheet's cell may start with an apostrophe that the finding lacks.
                texts = (tuple(text.split()) for text in (row["finding"], row["finding"].removeprefix("'")))
                defects = set[str]().union(*(self.stated.get((row["case"], text), ()) for text in texts))
                writer.writerow([row["id"], "match" if defects else "no_match", ",".join(sorted(defects))])
        return self.blindrun("adjudicate", name, "--import", "ruled.csv")

    def pairs_apart(self, name: str, report: Json, pairs: Iterable[Pair]) -> tuple[set[Pair], set[Pair]]:
        """The pairs of a better tool and a worse one: by `compare`, and by the report's ranking."""
        compared: set[Pair] = set()
        for first, second in pairs:
            verdict = self.blindrun("compare", f"{name}:{first}", f"{name}:{second}")["metrics"]["recall"]["verdict"]
            compared |= {"better": {(second, first)}, "worse": {(first, second)}}.get(verdict, set())
        return compared, {(arm["arm"], worse) for arm in report["ranking"]["arms"] for worse in arm["better_than"]}


def recalls(report: Json) -> dict[str, Json]:
    return {name: arm["metrics"]["recall"] for name, arm in report["arms"].items()}


def measure(bench: Bench, draws: int) -> bool:
    labelled = bench.ruled_copy("labelled", "--all")
    truth = {tool: recall["low"] for tool, recall in recalls(labelled).items()}
    every_pair = list(itertools.combinations(bench.tools, 2))
    wanted = bench.pairs_apart("labelled", labelled, every_pair)

    def row(name: str, run: str, report: Json) -> tuple[int, int]:
        # Any other pair can be neither kept nor the wrong way round.
        value = {tool: recall["estimate"]["value"] for tool, recall in recalls(report).items()}
        swapped = {(a, b) for a, b in every_pair if (value[a] - value[b]) * (truth[a] - truth[b]) <= 0}
        pairs = bench.pairs_apart(run, report, wanted[0] | swapped)
        kept = [len(found & all_labels) for found, all_labels in zip(pairs, wanted, strict=True)]
        wrong = sum(truth[better] <= truth[worse] for better, worse in set.union(*pairs))
        error = statistics.mean(abs(it["estimate"]["value"] - truth[tool]) for tool, it in recalls(report).items())
        print(f"| {name} | {kept[0]} | {kept[1]} | {wrong} | {error:.3f} |", flush=True)
        return kept[0], wrong

    print("| Rulings | Pairs by `compare` | By the ranking | Wrong way round | Mean error of recall |")
    print("|---|--:|--:|--:|--:|")
    print(f"| All {len(labelled['rulings'])} | {len(wanted[0])} | {len(wanted[1])} | | |")
    row("None", "unruled", bench.blindrun("report", "unruled"))
    size = str(ROWS_A_TOOL * len(bench.tools))
    results = [row(f"{size}, draw {n + 1}", f"d{n}", bench.ruled_copy(f"d{n}", "--sample", size)) for n in range(draws)]
    share = statistics.mean(kept for kept, _ in results) / len(wanted[0])
    print(f"\n`compare` keeps {share:.0%} of the pairs on average.")
    return share >= LEAST_SHARE and not any(wrong for _, wrong in results)


def main() -> None:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    reviews = [json.loads(line) for line in Path(sys.argv[2]).read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(sys.argv[1]).resolve(), Path(folder), reviews)
        sys.exit(0 if measure(bench, int(sys.argv[3]) if len(sys.argv) > 3 else 5) else "a figure misses its target")


if __name__ == "__main__":
    main()
