from dataclasses import dataclass, field
from typing import Dict, Optional, Set, Tuple


@dataclass
class Ticket:
    id: str
    needs: Tuple[str, ...] = ()
    closed: bool = False
    commit: Optional[str] = None
    assignee: Optional[str] = None


@dataclass
class Board:
    tickets: Dict[str, Ticket] = field(default_factory=dict)
    trunk: Set[str] = field(default_factory=set)

    def add(self, ticket):
        unknown = [name for name in ticket.needs if name not in self.tickets]
        if unknown:
            raise ValueError(f"{ticket.id} needs unknown tickets: {unknown}")
        self.tickets[ticket.id] = ticket

    def prerequisites(self, ticket):
        return [self.tickets[name] for name in ticket.needs]
