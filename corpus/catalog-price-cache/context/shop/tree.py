class Categories:
    """A forest of categories. Once added, a category does not move."""

    def __init__(self):
        self._parents = {}

    def __contains__(self, name):
        return name in self._parents

    def add(self, name, parent=None):
        if name in self or (parent is not None and parent not in self):
            raise ValueError(f"cannot add {name} under {parent}")
        self._parents[name] = parent

    def children(self, name):
        return [child for child, parent in self._parents.items() if parent == name]

    def lineage(self, name):
        """The category, its parent, and so on up to the root."""
        while name is not None:
            yield name
            name = self._parents[name]
