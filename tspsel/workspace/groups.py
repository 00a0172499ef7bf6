"""Which instances are related."""

from collections.abc import Iterable


def merged_groups(memberships: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Takes pairs of a digest and a group, and merges the groups that share an instance.

    It returns the least digest in each instance's merged group. A group may be named by the digest of a parent
    instance, and the parent then belongs to it as well.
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
