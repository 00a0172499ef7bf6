"""Which instances are related."""

from collections.abc import Iterable


def families(memberships: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From pairs of (digest, group), the least digest that each is connected to through any groups.

    A group may be named by the digest of a parent, which then belongs to it as well.
    """
    parents: dict[str, str] = {}

    def root(node: str) -> str:
        while (parent := parents.setdefault(node, node)) != node:
            parents[node] = parents[parent]
            node = parent
        return node

    digests = set()
    for digest, group in memberships:
        digests.add(digest)
        parents[root(digest)] = root(group)
    names = {root(digest): digest for digest in sorted(digests, reverse=True)}
    return {node: names[root(node)] for node in parents}
