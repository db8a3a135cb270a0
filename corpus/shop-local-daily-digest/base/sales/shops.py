from dataclasses import dataclass


@dataclass(frozen=True)
class Shop:
    name: str
    email: str

    @classmethod
    def from_row(cls, row):
        return cls(row["name"], row["email"])
