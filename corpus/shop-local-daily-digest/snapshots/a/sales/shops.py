from dataclasses import dataclass
from datetime import timezone, tzinfo
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Shop:
    name: str
    email: str
    zone: tzinfo = timezone.utc

    @classmethod
    def from_row(cls, row):
        """`row["zone"]`, if set, is a name such as America/Denver."""
        zone = ZoneInfo(row["zone"]) if row.get("zone") else timezone.utc
        return cls(row["name"], row["email"], zone)
