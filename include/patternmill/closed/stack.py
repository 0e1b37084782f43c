"""The conditional tables on the search's path, and how they are handed down and made smaller.

Each mask waits in the bucket of its next point. Emptying a bucket gives one child's table and moves every mask on to
its next bucket, so a node costs as much as its table is long, and no more.
"""

from typing import NamedTuple

import numpy as np

from patternmill.closed.bits import FULL, ONE, ZERO, bit, mixed, slot_of
from patternmill.compiled import inlined, lowest_bit, popcount


class Stack(NamedTuple):
    """The tables of a node and its ancestors. Mask 0 is unused, so that 0 can end a bucket."""

    masks: np.ndarray  # (masks, words)
    weights: np.ndarray
    labels: np.ndarray
    links: np.ndarray  # the next mask in the same bucket
    buckets: np.ndarray  # (levels, 2 * points): the first mask of each
    filled: np.ndarray  # (levels, 2 * words): the buckets that are not empty
    chosen: np.ndarray  # (levels, words)
    later: np.ndarray  # (levels, words): the points that a child may still add
    needed: np.ndarray  # (levels): how many later points a mask needs to stay
    ends: np.ndarray  # (levels): where the level's table ends
    closure: np.ndarray  # (words): of the newest node
    tally: np.ndarray  # (points), all zero between uses
    slots: np.ndarray  # a hash table for merging


@inlined
def next_pivot(stack: Stack, level: int, width: int) -> int:
    """Take the first bucket that is not empty, and pass over all points up to it."""
    pivot = -1
    for word in range(width):
        filled = stack.filled[level, word]
        if pivot < 0:
            stack.later[level, word] &= ~(filled ^ (filled - ONE))
            stack.filled[level, word] = filled & (filled - ONE)
            pivot = 64 * word + lowest_bit(filled) if filled else -1
    return pivot


@inlined
def file_mask(stack: Stack, level: int, mask: int, width: int) -> None:
    """Put a mask in the bucket of its next point, or by rule 1 in that bucket's spare twin, which is never emptied."""
    reach, point = 0, 0
    for word in range(width - 1, -1, -1):
        rest = stack.masks[mask, word] & stack.later[level, word]
        reach += popcount(rest)
        point = 64 * word + lowest_bit(rest) if rest else point
    bucket = np.uint32(point + ((reach - stack.needed[level]) >> 63 & 64 * width))  # a branch would be a coin toss
    stack.links[mask], stack.buckets[level, bucket] = stack.buckets[level, bucket], mask
    stack.filled[level, bucket >> 6] |= bit(bucket)


@inlined
def empty_bucket(stack: Stack, level: int, pivot: int, width: int) -> tuple[np.int64, int]:
    """Copy a bucket to the top of the stack as a child's table. Sets its closure, and returns its end and weight."""
    mask, last, weight = stack.buckets[level, pivot], np.int64(stack.ends[level]), 0
    stack.buckets[level, pivot] = 0
    for word in range(width):
        stack.closure[word] = FULL
    while mask:
        for word in range(width):
            stack.masks[last, word] = stack.masks[mask, word]
            stack.closure[word] &= stack.masks[mask, word]
        stack.weights[last], stack.labels[last] = stack.weights[mask], stack.labels[mask]
        weight += stack.weights[mask]
        last += 1
        following = stack.links[mask]
        file_mask(stack, level, mask, width)
        mask = following
    return last, weight


@inlined
def close(stack: Stack, level: int, pivot: int, width: int) -> tuple[int, int]:
    """Rule 2. Returns how many points the child has chosen, and how many in its closure it has passed over."""
    size, passed_over = 0, 0
    for word in range(width):
        closure, later = stack.closure[word], stack.later[level, word]
        chosen = stack.chosen[level, word] | (closure & later) | (bit(pivot) if pivot >> 6 == word else ZERO)
        stack.chosen[level + 1, word], stack.later[level + 1, word] = chosen, later & ~closure
        size += popcount(chosen)
        passed_over += popcount(closure & ~chosen)
    return size, passed_over


@inlined
def drop_lone_points(stack: Stack, level: int, first: int, last: int, width: int) -> None:
    """A mask with a passed-over point is pruned as soon as it is alone, so drop the points that it alone holds.

    `links`, not yet in use, is left marking such masks.
    """
    for mask in range(first, last):
        passed_over = ZERO
        for word in range(width):
            passed_over |= stack.masks[mask, word] & ~(stack.chosen[level, word] | stack.later[level, word])
        stack.links[mask] = passed_over != 0
    for word in range(width):
        held, useful = ZERO, ZERO
        for mask in range(first, last):
            useful |= stack.masks[mask, word] & (held if stack.links[mask] else FULL)
            held |= stack.masks[mask, word]
        stack.later[level, word] &= useful


@inlined
def drop_lone_masks(stack: Stack, level: int, first: int, last: int, width: int) -> int:
    """Drop each marked mask that shares too few later points with every other. Returns the table's new end."""
    needed, mask = stack.needed[level], first
    while mask < last:
        alone, other = stack.links[mask] != 0, first
        while alone and other < last:
            shared = 0
            for word in range(width):
                own = stack.masks[mask, word] & stack.later[level, word]
                shared += popcount(stack.masks[np.uint64(other), word] & own)
            if shared >= needed and other != mask:
                alone = False
            other += 1
        if alone:
            last -= 1
            for word in range(width):
                stack.masks[mask, word] = stack.masks[last, word]
            stack.weights[mask], stack.labels[mask] = stack.weights[last], stack.labels[last]
            stack.links[mask] = stack.links[last]
        else:
            mask += 1
    return last


@inlined
def _drop_light_points(stack: Stack, level: int, first: int, last: int, width: int, min_weight: int) -> None:
    for word in range(width):
        later, held = stack.later[level, word], ZERO
        for mask in range(first, last if later else first):
            rest = stack.masks[mask, word] & later
            held |= rest
            while rest:
                stack.tally[lowest_bit(rest)] += stack.weights[mask]
                rest &= rest - ONE
        heavy = ZERO
        while held:
            point = lowest_bit(held)
            heavy |= np.uint64(stack.tally[point] >= min_weight) << np.uint64(point)
            stack.tally[point] = 0
            held &= held - ONE
        stack.later[level, word] = heavy


@inlined
def merge(stack: Stack, level: int, first: int, last: int, width: int, min_weight: int) -> int:
    """Drop the later points that weigh too little, and make one mask of those that agree on the rest.

    Such masks stay together in every descendant, so their AND and their summed weight stand for them. Returns the
    table's new end.
    """
    _drop_light_points(stack, level, first, last, width, min_weight)
    n_slots, kept = 2 * (last - first), first
    for slot in range(n_slots):
        stack.slots[slot] = 0
    for mask in range(first, last):
        digest, held = ZERO, ZERO
        for word in range(width):
            digest = mixed(digest, stack.masks[mask, word] & stack.later[level, word])
            held |= stack.masks[mask, word] & stack.later[level, word]
        slot = slot_of(digest, n_slots)
        while held:
            twin, difference = stack.slots[slot], ZERO
            if not twin:
                for word in range(width):
                    stack.masks[kept, word] = stack.masks[mask, word]
                stack.weights[kept], stack.slots[slot] = stack.weights[mask], kept
                kept += 1
                break
            for word in range(width):
                difference |= (stack.masks[twin, word] ^ stack.masks[mask, word]) & stack.later[level, word]
            if not difference:
                for word in range(width):
                    stack.masks[twin, word] &= stack.masks[mask, word]
                stack.weights[twin] += stack.weights[mask]
                break
            slot = slot + 1 if slot + 1 < n_slots else 0
    return kept
