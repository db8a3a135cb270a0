SORTABLE = ("name", "quantity")
STATES = ("active", "ordered", "retired")


class BadQuery(ValueError):
    pass


def ordering(sort):
    column = sort.removeprefix("-")
    if column not in SORTABLE:
        raise BadQuery("sort must be one of " + ", ".join(SORTABLE))
    return column if column == sort else column + " DESC"


def conditions(text, states):
    clauses, values = [], []
    if text:
        clauses.append("instr(lower(name), lower(?))")
        values.append(text)
    wanted = sorted(set(states))
    if any(state not in STATES for state in wanted):
        raise BadQuery("state must be one of " + ", ".join(STATES))
    if wanted:
        clauses.append("state IN ('%s')" % "', '".join(wanted))
    return clauses, values
