"""The default mission built from FAISS, scikit-learn and NumPy: the yardstick for Swathe's speed.

Nearest-neighbour search with k = 1 stands in for OPF, and Ward's method on the grid for RHSEG.
"""

import functools
import multiprocessing
import time
from dataclasses import dataclass
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import references
import scipy.sparse.csgraph
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_limits
from workload import Array, read_envi

COMPONENTS = 20
ANCHORS = 2048
LANDMARKS = 128
NEIGHBORS = 12
DIMENSIONS = 16
BLOCK = 64
REGION_PIXELS = 64


@dataclass
class Embedding:
    mean: Array
    whitening: Array
    anchors: Array
    geodesics: Array  # Anchors x landmarks.
    mean_squares: Array
    projection: Array

    def whiten(self, pixels: Array) -> Array:
        whitened: Array = (pixels.astype(np.float32) - self.mean) @ self.whitening
        return whitened

    def embed(self, whitened: Array) -> Array:
        squared, nearest = faiss.knn(whitened, self.anchors, NEIGHBORS)
        steps = np.sqrt(np.maximum(squared, 0))
        paths = self.geodesics[nearest[:, 0]] + steps[:, :1]
        for k in range(1, NEIGHBORS):
            np.minimum(paths, self.geodesics[nearest[:, k]] + steps[:, k : k + 1], out=paths)
        embedded: Array = (paths * paths - self.mean_squares) @ self.projection
        return embedded


@dataclass
class Model:
    embedding: Embedding
    samples: Array
    labels: Array


def fit_embedding(cube: Array) -> Embedding:
    pixels = cube.reshape(-1, cube.shape[2])
    mean, whitening = pixels.mean(axis=0), references.whitening(cube, COMPONENTS)
    anchors = (np.random.default_rng(1).permutation(pixels)[:ANCHORS] - mean) @ whitening
    graph = kneighbors_graph(anchors, NEIGHBORS, mode="distance")
    geodesics = scipy.sparse.csgraph.dijkstra(graph, directed=False, indices=range(LANDMARKS)).T
    geodesics[np.isinf(geodesics)] = geodesics[np.isfinite(geodesics)].max()

    squares = geodesics[:LANDMARKS] ** 2
    centering = np.eye(LANDMARKS) - 1 / LANDMARKS
    values, vectors = np.linalg.eigh(-0.5 * centering @ squares @ centering)
    projection = -0.5 * vectors[:, -DIMENSIONS:] / np.sqrt(values[-DIMENSIONS:])
    parts = (mean, whitening, anchors, geodesics, squares.mean(axis=0), projection)
    return Embedding(*(np.ascontiguousarray(part, dtype=np.float32) for part in parts))


def fit(cube: Array, labels: Array) -> Model:
    embedding = fit_embedding(np.asarray(cube, dtype=np.float64))
    samples = embedding.embed(embedding.whiten(np.asarray(cube[labels > 0])))
    return Model(embedding, samples, np.asarray(labels[labels > 0]))


@functools.cache
def grid(lines: int, samples: int) -> Any:  # SciPy's matrices have no types.
    return grid_to_graph(lines, samples)


def classify_block(model: Model, block: Array) -> Array:
    whitened = model.embedding.whiten(block.reshape(-1, block.shape[2]))
    _, nearest = faiss.knn(model.embedding.embed(whitened), model.samples, 1)
    count = -(-len(whitened) // REGION_PIXELS)
    ward = AgglomerativeClustering(count, connectivity=grid(*block.shape[:2]), linkage="ward")
    regions = ward.fit_predict(whitened)
    votes = np.zeros((count, int(model.labels.max()) + 1), dtype=np.int32)
    np.add.at(votes, (regions, model.labels[nearest[:, 0]]), 1)
    classes: Array = votes.argmax(axis=1)[regions].reshape(block.shape[:2])
    return classes


def classify_columns(model: Model, cube: Path, lines: int, first: int) -> Array:
    """One block's width of the swath, from sample `first`."""
    strip = np.asarray(read_envi(cube)[:lines, first : first + BLOCK])
    blocks = [strip[line : line + BLOCK] for line in range(0, lines, BLOCK)]
    return np.vstack([classify_block(model, block) for block in blocks])


def warm_up(model: Model, cube: Path, threads: int, ready: Barrier) -> None:
    threadpool_limits(threads)
    classify_columns(model, cube, BLOCK, 0)
    ready.wait()


def fly(model: Model, cube: Path, lines: int, processes: int, threads: int) -> tuple[Array, float]:
    """The map of the first `lines`, and the seconds it took once every process was warm."""
    context = multiprocessing.get_context("spawn")  # OpenMP does not survive a fork.
    ready = context.Barrier(processes + 1)
    with context.Pool(processes, warm_up, (model, cube, threads, ready)) as pool:
        ready.wait(timeout=300)
        work = functools.partial(classify_columns, model, cube, lines)
        start = time.perf_counter()
        strips = pool.map(work, range(0, read_envi(cube).shape[1], BLOCK), chunksize=1)
        return np.hstack(strips), time.perf_counter() - start
