"""Carpenter's depth-first search (the paper's section III), over points and masks.

A mask is a set of points with a weight. On wide data the points are rows and a mask is an item's tidlist; on tall data
the points are items and a mask is a row. A node is a set of chosen points, and its conditional table is the masks that
hold them. Its children each add one later point, the pivot. The three pruning rules are:

1. A mask leaves the table once the chosen points and its later ones are too few.
2. The AND of the table is the node's closure. Its later points join the chosen ones at once.
3. A node goes if an elder has the same closure. That is so exactly when the closure holds a point that was passed
   over. The paper instead looks the closure up in a list of those that it has met.

Each mask waits in the bucket of its next point. Emptying a bucket gives one child's table and moves every mask on to
its next bucket, so a node costs as much as its table is long, and no more.
"""

from typing import NamedTuple

import numpy as np

from patternmill.closed.bits import FULL, ONE, ZERO, bit, mixed, slot_of
from patternmill.compiled import inlined, kernel, lowest_bit, popcount

NODE_WORK = 4  # work is counted in masks moved, and a node itself costs about this many
LEVELS = 64  # a deeper node is left pending
MEMORY = 1 << 20  # the words that a subtree's list of closures may take, in the paper's mode

# The columns of a report, which has a row for each table
EXPANDED, PRUNED, FOUND, WORK = range(4)


class Tables(NamedTuple):
    """The conditional tables of some nodes, end to end. Each table numbers its own points from 0."""

    words: np.ndarray  # the masks of table t start at word_starts[t]
    word_starts: np.ndarray
    weights: np.ndarray  # of each mask, from mask_starts[t]
    labels: np.ndarray  # what to list for each mask, if the masks are items
    mask_starts: np.ndarray
    points: np.ndarray  # the number that each point has outside the table, ascending from point_starts[t]
    point_starts: np.ndarray
    chosen: np.ndarray  # the node's points by their outside numbers, ascending from chosen_starts[t]
    chosen_starts: np.ndarray
    pivots: np.ndarray


class Rules(NamedTuple):
    by_rows: bool  # whether the points are rows
    min_points: int
    min_weight: int
    maximal: bool  # leave out what the search can tell is not maximal
    paper: bool
    listing: bool
    max_expansions: int  # of each table
    max_work: int  # of each table
    total_work: int  # no table is begun after this much


class Stack(NamedTuple):
    """The tables of a node and its ancestors. Mask 0 is unused, so that 0 can end a bucket."""

    masks: np.ndarray  # (masks, words)
    weights: np.ndarray
    labels: np.ndarray
    links: np.ndarray  # the next mask in the same bucket
    buckets: np.ndarray  # (levels, points): the first mask of each
    filled: np.ndarray  # (levels, words): the buckets that are not empty
    chosen: np.ndarray  # (levels, words)
    later: np.ndarray  # (levels, words): the points that a child may still add
    needed: np.ndarray  # (levels): how many later points a mask needs to stay
    ends: np.ndarray  # (levels): where the level's table ends
    closure: np.ndarray  # (words): of the newest node
    tally: np.ndarray  # (points), all zero between uses
    slots: np.ndarray  # a hash table for merging


class Output(NamedTuple):
    """Lists that grow. A node's passed-over points are written as `~point`."""

    members: list[int]  # the labels or points of each itemset
    itemsets: list[int]  # length, count
    points: list[int]  # the closure of each node
    nodes: list[int]  # length, pivot, table, and its own table's size (0 for a node that found an itemset)
    met: list[np.uint64]  # the paper's list of closures
    met_slots: np.ndarray
    by_count: np.ndarray


@kernel
def search(
    tables: Tables, which: np.ndarray, rules: Rules, by_count: np.ndarray, report: np.ndarray, words: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Search below the tables in `which`, adding to `by_count` and `report`. Returns the first four lists of `Output`.

    If `words` is not empty, its length is the words in a mask. The length is part of its type, so each one gets its
    own machine code, free of loops over words.
    """
    slots = np.zeros(2 * MEMORY if rules.paper else 0, np.int32)
    out = Output([np.int32(0)][:0], [np.int32(0)][:0], [np.int32(0)][:0], [np.int32(0)][:0], [ZERO], slots, by_count)
    work = 0
    for table in which:
        if work >= rules.total_work:
            break
        _search_table(tables, table, rules, out, report, words)
        work += report[table, WORK]
    return _array(out.members), _array(out.itemsets), _array(out.points), _array(out.nodes)


@kernel
def _array(values: list[int]) -> np.ndarray:
    array = np.empty(len(values), np.int32)
    for index in range(len(values)):
        array[index] = values[index]
    return array


@kernel
def _search_table(
    tables: Tables, table: int, rules: Rules, out: Output, report: np.ndarray, words: tuple[int, ...]
) -> None:
    points = tables.points[tables.point_starts[table] : tables.point_starts[table + 1]]
    width = len(words) if len(words) else (len(points) + 63) // 64
    stack = _load(tables, table, points, width, rules.min_points)
    level, expanded, pruned, found, work, first_met, stopped = 0, 0, 0, 0, 1, len(out.met), False
    while level >= 0:
        pivot = _next_pivot(stack, level, width)
        if pivot < 0:
            level -= 1
            continue
        first = np.int64(stack.ends[level])
        last, weight = _empty_bucket(stack, level, pivot, width)
        size, passed_over = _close(stack, level, pivot, width)
        work += (last - first) * (1 + width // 4) + NODE_WORK
        if weight < rules.min_weight or (_met_before(stack.closure, out, first_met) if rules.paper else passed_over):
            pruned += 1
            continue
        if level and (stopped or level + 2 >= len(stack.ends) or 2 * last - first > len(stack.links)):
            _note(stack.closure, stack.chosen[level + 1], points, out, pivot, table, last - first)
            continue
        expanded += 1
        grows = last - first > 1 and not (rules.maximal and rules.by_rows and size >= rules.min_points)
        if grows and not rules.by_rows:
            work += 2 * (last - first) * (1 + width // 4)
            last = _merge(stack, level + 1, first, last, width, rules.min_weight)
            grows = last > first
        if size >= rules.min_points and not (rules.maximal and grows):
            count = size + passed_over if rules.by_rows else weight
            out.by_count[count] += 1
            found += 1
            if rules.listing:
                work += _list(stack, first, last, points, width, rules.by_rows, count, out)
            if rules.paper:
                _note(stack.closure, stack.chosen[level + 1], points, out, pivot, table, 0)
        if grows:
            level += 1
            stack.needed[level], stack.ends[level] = max(1, rules.min_points - size), last
            for mask in range(first, last):
                _file(stack, level, mask, width)
        stopped = expanded >= rules.max_expansions or work >= rules.max_work or len(out.met) - first_met > MEMORY
    report[table, EXPANDED], report[table, PRUNED] = expanded, pruned
    report[table, FOUND], report[table, WORK] = found, work


@inlined
def _load(tables: Tables, table: int, points: np.ndarray, width: int, min_points: int) -> Stack:
    """A stack whose level 0 has a single child: the table's node."""
    start, n_masks = tables.mask_starts[table], tables.mask_starts[table + 1] - tables.mask_starts[table]
    room, levels = 4 * n_masks + min(32 * n_masks, 1 << 15) + 1, min(LEVELS, n_masks + 3)
    stack = Stack(
        np.empty((room, width), np.uint64),
        np.empty(room, np.uint32),
        np.empty(room, np.uint32),
        np.empty(room, np.uint32),
        np.zeros((levels, 64 * width + 1), np.uint32),
        np.zeros((levels, width + 1), np.uint64),
        np.zeros((levels, width), np.uint64),
        np.zeros((levels, width), np.uint64),
        np.empty(levels, np.uint32),
        np.empty(levels, np.uint32),
        np.empty(width, np.uint64),
        np.zeros(64 * width, np.uint32),
        np.empty(2 * n_masks, np.uint32),
    )
    pivot, last = _place_node(tables, table, points, stack.chosen[0], stack.later[0]), 1
    needed = min_points - (tables.chosen_starts[table + 1] - tables.chosen_starts[table])
    for mask in range(n_masks if pivot >= 0 else 0):
        reach = 0
        for word in range(width):
            stack.masks[last, word] = tables.words[tables.word_starts[table] + mask * width + word]
            reach += popcount(stack.masks[last, word] & stack.later[0, word])
        stack.weights[last], stack.labels[last] = tables.weights[start + mask], tables.labels[start + mask]
        stack.links[last] = last - 1
        last += reach >= needed
    if last > 1:
        stack.buckets[0, pivot], stack.filled[0, pivot >> 6] = last - 1, bit(pivot)
    stack.needed[0], stack.ends[0] = 64 * width + 1, last
    return stack


@kernel
def _place_node(tables: Tables, table: int, points: np.ndarray, chosen: np.ndarray, later: np.ndarray) -> int:
    """Mark the node's chosen and later points, and return its pivot: -1 if the table has lost it as infrequent."""
    place, pivot = tables.chosen_starts[table], -1
    for point in range(len(points)):
        if place < tables.chosen_starts[table + 1] and tables.chosen[place] == points[point]:
            chosen[point >> 6] |= bit(point)
            place += 1
        elif pivot >= 0:
            later[point >> 6] |= bit(point)
        if points[point] == tables.pivots[table]:
            pivot = point
    return pivot


@inlined
def _next_pivot(stack: Stack, level: int, width: int) -> int:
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
def _file(stack: Stack, level: int, mask: int, width: int) -> None:
    """Put a mask in the bucket of its next point, or by rule 1 in a spare one that is never emptied."""
    reach, point = 0, 0
    for word in range(width - 1, -1, -1):
        rest = stack.masks[mask, word] & stack.later[level, word]
        reach += popcount(rest)
        point = 64 * word + lowest_bit(rest) if rest else point
    bucket = np.uint32(point if reach >= stack.needed[level] else 64 * width)
    stack.links[mask], stack.buckets[level, bucket] = stack.buckets[level, bucket], mask
    stack.filled[level, bucket >> 6] |= bit(bucket)


@inlined
def _empty_bucket(stack: Stack, level: int, pivot: int, width: int) -> tuple[int, int]:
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
        _file(stack, level, mask, width)
        mask = following
    return last, weight


@inlined
def _close(stack: Stack, level: int, pivot: int, width: int) -> tuple[int, int]:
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
def _merge(stack: Stack, level: int, first: int, last: int, width: int, min_weight: int) -> int:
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


@inlined
def _list(
    stack: Stack, first: int, last: int, points: np.ndarray, width: int, by_rows: bool, count: int, out: Output
) -> int:
    """Write the newest node's itemset, and return its length."""
    start = len(out.members)
    for mask in range(first, last if by_rows else first):
        out.members.append(np.int32(stack.labels[mask]))
    for word in range(0 if by_rows else width):
        rest = stack.closure[word]
        while rest:
            out.members.append(points[64 * word + lowest_bit(rest)])
            rest &= rest - ONE
    out.itemsets.append(np.int32(len(out.members) - start))
    out.itemsets.append(np.int32(count))
    return len(out.members) - start


@kernel
def _note(
    closure: np.ndarray, chosen: np.ndarray, points: np.ndarray, out: Output, pivot: int, table: int, size: int
) -> None:
    start = len(out.points)
    for word in range(len(closure)):
        rest = closure[word]
        while rest:
            point = 64 * word + lowest_bit(rest)
            out.points.append(np.int32(points[point] if chosen[word] & bit(point) else ~points[point]))
            rest &= rest - ONE
    for value in (len(out.points) - start, np.int64(points[pivot]), table, size):
        out.nodes.append(np.int32(value))


@kernel
def _met_before(closure: np.ndarray, out: Output, first_met: int) -> bool:
    """The paper's rule 3: look a closure up in the subtree's own list, which starts at `first_met`, and add it."""
    digest = ZERO
    for word in closure:
        digest = mixed(digest, word)
    slot = slot_of(digest, len(out.met_slots))
    while out.met_slots[slot] >= first_met:
        difference = ZERO
        for word in range(len(closure)):
            difference |= closure[word] ^ out.met[out.met_slots[slot] + word]
        if not difference:
            return True
        slot = (slot + 1) % len(out.met_slots)
    out.met_slots[slot] = len(out.met)
    for word in closure:
        out.met.append(word)
    return False
