"""The true nearest neighbours, by brute force over all the vectors."""

import zlib

import numpy as np
from synthetic import CACHE, Synthetic

from side_by_side.products import TOP

KEPT_QUERIES = 100


def exact_neighbours(data: Synthetic, size: int) -> list[list[int]]:
    """Return the numbers of the memories closest to each of the last questions, in order."""
    asked = data.embed(data.questions[-KEPT_QUERIES:])
    sample = data.embed([record.text for record in next(data.batches(size))])
    path = (
        CACHE / "vectors" / f"closest-{size}-{zlib.crc32(asked.tobytes() + sample.tobytes())}.npy"
    )
    if not path.exists():
        scores, numbers = np.zeros((len(asked), 0), "f4"), np.zeros((len(asked), 0), "i8")
        for batch in data.batches(size):
            cosines = asked @ data.embed([record.text for record in batch]).T
            new = np.broadcast_to([record.number for record in batch], cosines.shape)
            scores, numbers = np.hstack([scores, cosines]), np.hstack([numbers, new])
            best = np.argsort(-scores, axis=1)[:, :TOP]
            scores, numbers = (np.take_along_axis(each, best, 1) for each in (scores, numbers))
        np.save(path, numbers)
    return np.load(path).tolist()
