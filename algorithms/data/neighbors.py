"""Each row's nearest neighbours, as a value that jobs pass on."""

from dataclasses import dataclass, replace

from algorithms.core.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class NeighborGraph:
    """A line for each row, in the rows' order, with its nearest neighbour first."""

    indices: Integers
    distances: Floats
    """In the data's units."""
    metric: str
    recall: float = 1.0
    """The estimated share of the true neighbours that were found."""

    @property
    def count(self) -> int:
        return int(self.indices.shape[1])

    def nearest(self, count: int) -> NeighborGraph:
        """The first `count` neighbours of each row."""
        return replace(self, indices=self.indices[:, :count], distances=self.distances[:, :count])
