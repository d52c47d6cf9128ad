"""What follows from statements that two things are the same, or are not."""

from collections import defaultdict


class Groups:
    """Disjoint sets of integers. A statement that contradicts earlier ones is refused.

    >>> groups = Groups()
    >>> groups.join(1, 2), groups.separate(2, 3), groups.join(1, 3)
    (True, True, False)
    >>> groups.same(1, 3), groups.same(1, 4)
    (False, None)
    """

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}
        self._apart: dict[int, set[int]] = defaultdict(set)
        self._tags: dict[int, int] = {}
        self._tagged: dict[int, int] = {}

    def leader(self, item: int) -> int:
        """The member that stands for the group of `item`."""
        while (parent := self._parents.get(item, item)) != item:
            self._parents[item] = self._parents.get(parent, parent)
            item = parent
        return item

    def tag_of(self, item: int) -> int | None:
        return self._tags.get(self.leader(item))

    def same(self, a: int, b: int) -> bool | None:
        """Whether the two are one, or None if nothing that was stated decides it."""
        a, b = self.leader(a), self.leader(b)
        if a == b:
            return True
        if b in self._apart.get(a, ()) or (a in self._tags and b in self._tags):
            return False
        return None

    def join(self, a: int, b: int) -> bool:
        """State that two are the same, and return whether that holds."""
        if self.same(a, b) is None:
            kept, gone = sorted((self.leader(a), self.leader(b)))
            self._parents[gone] = kept
            for other in self._apart.pop(gone, ()):
                self._apart[other].remove(gone)
                self.separate(kept, other)
            if gone in self._tags:
                self._tags[kept] = self._tags.pop(gone)
        return bool(self.same(a, b))

    def separate(self, a: int, b: int) -> bool:
        """State that two differ, and return whether that holds."""
        a, b = self.leader(a), self.leader(b)
        if a != b:
            self._apart[a].add(b)
            self._apart[b].add(a)
        return a != b

    def tag(self, item: int, tag: int) -> bool:
        """State that an item is the same as all with this tag, and unlike all with another."""
        if tag in self._tagged:
            return self.join(item, self._tagged[tag])
        if self.tag_of(item) is not None:
            return False
        self._tags[self.leader(item)], self._tagged[tag] = tag, item
        return True
