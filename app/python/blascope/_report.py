"""The part of a report that diff() and check() share."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str


class Report:
    """A verdict and its findings. A report is true if its verdict is "match"."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        """The report as `--json` prints it."""
        self.verdict: str = data["verdict"]
        self.summary: str = data.get("summary", self.verdict)
        self.findings = [Finding(finding["kind"], finding["message"]) for finding in data["findings"]]

    def __bool__(self) -> bool:
        return self.verdict == "match"

    def __repr__(self) -> str:
        return "\n".join([self.summary, *(f"  [{finding.kind}] {finding.message}" for finding in self.findings)])
