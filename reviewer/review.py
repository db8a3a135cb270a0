"""An example reviewer: it flags added lines that match the patterns in patterns.txt.

Replace `review` with a call to your own reviewer. The request comes on stdin, the
reply goes to stdout, and the working directory holds the files after the change.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path


def patterns() -> list[list[str]]:
    lines = Path(__file__).with_name("patterns.txt").read_text("utf-8").splitlines()
    return [line.split("\t", 1) for line in lines if "\t" in line]


def review(diff: str) -> list[dict[str, str]]:
    findings: list[dict[str, str]] = []
    file, rules = "", patterns()
    for line in diff.splitlines():
        if line.startswith("+++ b/"):
            file = line[len("+++ b/") :]
        elif line.startswith("+"):
            for pattern, text in rules:
                if re.search(pattern, line[1:]):
                    number = len(findings) + 1
                    findings.append({"id": f"F{number}", "file": file, "text": text})
    return findings


def main() -> None:
    findings = review(json.load(sys.stdin)["diff"])
    verdict = "changes_required" if findings else "clean"
    json.dump({"verdict": verdict, "findings": findings}, sys.stdout)


if __name__ == "__main__":
    main()
