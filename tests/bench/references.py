"""Plain NumPy forms of the methods. In float64 they check Swathe's answers."""

import numpy as np
from workload import Array

BLOCK = 256


def squared_distances(queries: Array, samples: Array) -> Array:
    squared: Array = queries @ samples.T
    squared *= -2
    squared += np.einsum("ij,ij->i", samples, samples)
    squared += np.einsum("ij,ij->i", queries, queries)[:, None]
    return squared


def whitening(cube: Array, components: int) -> Array:
    """The noise-adjusted components, as a matrix to multiply centred pixels by."""
    steps = np.diff(cube, axis=1).reshape(-1, cube.shape[2])
    noise = steps.T @ steps / (2 * len(steps))
    noise += 1e-6 * noise.diagonal().mean() * np.eye(len(noise))
    inverse = np.linalg.inv(np.linalg.cholesky(noise))
    _, vectors = np.linalg.eigh(inverse @ np.cov(cube.reshape(-1, cube.shape[2]).T) @ inverse.T)
    matrix: Array = inverse.T @ vectors[:, ::-1][:, :components]
    return matrix


def neighbor_agreement(samples: Array, queries: Array | None, found: Array) -> float:
    """Of 256 queries, the share whose neighbours are as near as any. None: the samples' own."""
    rows = np.linspace(0, len(found) - 1, BLOCK).astype(int)
    chosen = (samples if queries is None else queries)[rows]
    squared = squared_distances(chosen.astype(np.float64), samples.astype(np.float64))
    if queries is None:
        squared[np.arange(BLOCK), rows] = np.inf
    k = found.shape[1]
    best = np.sort(np.partition(squared, k, axis=1)[:, :k], axis=1)
    ours = np.take_along_axis(squared, found[rows].astype(int), axis=1)
    return float(np.isclose(ours, best, rtol=1e-6, atol=1e-6).all(axis=1).mean())


def opf_costs(samples: Array, labels: Array) -> Array:
    """Each sample's squared cost, from Prim's spanning tree."""
    wide, count = samples.astype(np.float64), len(samples)
    squared = np.empty((count, count), np.float32)
    for first in range(0, count, 4 * BLOCK):
        squared[first : first + 4 * BLOCK] = squared_distances(
            wide[first : first + 4 * BLOCK], wide
        )
    lengths, parents = np.full(count, np.inf, np.float32), np.zeros(count, int)
    outside = np.ones(count, bool)
    edges, newest = [], 0
    for _ in range(count - 1):
        outside[newest], lengths[newest] = False, np.inf
        nearer = np.flatnonzero((squared[newest] < lengths) & outside)
        lengths[nearer], parents[nearer] = squared[newest, nearer], newest
        newest = int(lengths.argmin())
        edges.append((newest, int(parents[newest]), max(float(lengths[newest]), 0)))

    costs = [np.inf] * count
    for child, parent, _ in edges:
        if labels[child] != labels[parent]:
            costs[child] = costs[parent] = 0
    # Parents come before children, so a sweep up the tree and one down reach every path.
    for child, parent, length in reversed(edges):
        costs[parent] = min(costs[parent], max(costs[child], length))
    for child, parent, length in edges:
        costs[child] = min(costs[child], max(costs[parent], length))
    return np.array(costs)


def opf_classify(samples: Array, costs: Array, labels: Array, queries: Array) -> Array:
    """The samples must be in order of cost."""
    winners = []
    for first in range(0, len(queries), BLOCK):
        squared = squared_distances(queries[first : first + BLOCK], samples)
        winners.append(np.maximum(squared, costs, out=squared).argmin(axis=1))
    answer: Array = labels[np.concatenate(winners)]
    return answer


def dann(samples: Array, labels: Array, queries: Array) -> Array:
    """All queries at once, with a neighbourhood of 50 and 5 voters."""
    size, voters, features = 50, 5, samples.shape[1]
    near = np.argpartition(squared_distances(queries, samples), size, axis=1)[:, :size]
    points = samples[near]
    same = (labels[near][:, :, None] == labels[near][:, None, :]).astype(samples.dtype)
    class_means = same @ points / same.sum(axis=2, keepdims=True)
    inner, outer = points - class_means, class_means - points.mean(axis=1, keepdims=True)
    within = inner.transpose(0, 2, 1) @ inner / size
    between = outer.transpose(0, 2, 1) @ outer / size
    ridge = 1e-3 * np.trace(within, axis1=1, axis2=2) / features
    inverse = np.linalg.inv(within + ridge[:, None, None] * np.eye(features, dtype=samples.dtype))
    offsets = samples - queries[:, None]
    distances = np.einsum("qsf,qsf->qs", offsets @ (inverse @ between @ inverse + inverse), offsets)
    votes = labels[np.argsort(distances, axis=1)[:, :voters]]
    counts = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    answer: Array = votes[np.arange(len(queries)), counts.argmax(axis=1)]
    return answer


def procrustes_disparity(first: Array, second: Array) -> float:
    """What is left between two embeddings after the best shift, rotation and scale."""
    centred = [points - points.mean(axis=0, dtype=np.float64) for points in (first, second)]
    a, b = (points / np.linalg.norm(points) for points in centred)
    return max(0.0, 1 - float(np.linalg.svd(a.T @ b, compute_uv=False).sum()) ** 2)
