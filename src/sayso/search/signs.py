"""Shortlisting vectors from one bit for each dimension: whether it is above the mean.

The bits of a dimension lie together, as a plane with a bit for each row. A query reads only the
planes of its own largest dimensions, and each agreeing bit is a vote for its row. That orders rows
as well as comparing all the signs does, and the votes of 64 rows are added in one machine word.
"""

from typing import NamedTuple

import numpy as np

from sayso.search.block import Array, Block, Mask

_ROWS_PER_STEP = 8_192
_ROWS_IN_MEAN = 4_096
# At most, unless that is under a quarter of them.
_PLANES_READ = 127


class Signs(NamedTuple):
    mean: Array
    planes: Array

    @classmethod
    def of(cls, block: Block) -> "Signs":
        sample = slice(None, None, len(block) // _ROWS_IN_MEAN + 1)
        mean = block.unit_vectors(sample).mean(axis=0)
        # In steps, since a vector of floats is four times the size.
        steps = (slice(at, at + _ROWS_PER_STEP) for at in range(0, len(block), _ROWS_PER_STEP))
        return cls(
            mean, np.hstack([packed(mean[:, None] < block.unit_vectors(step).T) for step in steps])
        )

    def nearest(self, vector: Array, wanted: Array, count: int) -> Array:
        """Return `count` of the rows whose bits are set in `wanted`, and any that tie with them."""
        leaning = np.zeros_like(self.mean)
        leaning[: len(vector)] = vector[: len(leaning)]
        # Some models' vectors all point much the same way, which tells none from another.
        leaning -= (leaning @ self.mean) * self.mean
        voters = _voters(np.abs(leaning))
        against, in_favour = voters[leaning[voters] < 0], voters[leaning[voters] >= 0]
        votes = np.empty((2 ** len(voters).bit_length() - 1, len(wanted)), wanted.dtype)
        self.planes.take(np.concatenate([against, in_favour]), 0, votes[: len(voters)], "clip")
        votes[len(voters) :] = 0
        np.invert(votes[: len(against)], out=votes[: len(against)])
        return unpacked(_highest(_tally(votes), wanted, count))


def packed(mask: Mask) -> Array:
    """Pack the last axis into whole 64-bit words."""
    words = np.zeros((*mask.shape[:-1], -(-mask.shape[-1] // 64)), "<u8")
    words.view("u1")[..., : -(-mask.shape[-1] // 8)] = np.packbits(mask, axis=-1, bitorder="little")
    return words


def unpacked(words: Array) -> Array:
    """Return the positions of the set bits."""
    return np.unpackbits(words.view("u1"), bitorder="little").view(bool).nonzero()[0]


def _voters(sizes: Array) -> Array:
    """Choose as many of the largest dimensions as best stand for them all, if votes are equal."""
    most = 2 ** max(len(sizes) // 4, _PLANES_READ).bit_length() - 1
    largest = (-sizes).argsort()[:most]
    likeness = sizes[largest].cumsum() / np.sqrt(np.arange(1, len(largest) + 1))
    return largest[: likeness.argmax() + 1]


def _tally(votes: Array) -> list[Array]:
    """Add planes up, in place. Return the binary digits of the sums as planes, the lowest first.

    There must be one less than a power of two of them. Each round adds the sums so far in pairs,
    and one more plane to each pair as its first carry.
    """
    count = (len(votes) + 1) // 2
    digits, spare = [votes[:count]], votes[count:]
    while count := count // 2:
        carry, spare, sums = spare[:count], spare[count:], []
        for digit in digits:
            one, other = digit[:count], digit[count:]
            other ^= one
            one ^= carry
            one |= other  # The three are not all alike.
            carry ^= other  # Their sum's digit.
            one ^= carry  # Two or more are set.
            sums.append(carry)
            carry = one
        digits = [*sums, carry]
    return [digit[0] for digit in digits]


def _highest(digits: list[Array], wanted: Array, count: int) -> Array:
    """Find the lowest sum to keep digit by digit, and return the rows that reach it."""
    above, level = np.zeros_like(wanted), wanted
    for digit in reversed(digits):
        higher = level & digit
        if (found := int(np.bitwise_count(higher).sum())) >= count:
            level = higher
        else:
            above, level, count = above | higher, level ^ higher, count - found
    reached: Array = above | level
    return reached
