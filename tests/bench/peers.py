"""Other people's fastest forms of the methods, for timing only.

Each function prepares its input and returns the work to time. Libraries are imported late, since a
machine needs only those of its own column.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from workload import Array

Work = Callable[[], object]
NEIGHBORS = 12


def faiss_knn(samples: Array, queries: Array, k: int) -> Work:
    import faiss

    return lambda: faiss.knn(queries, samples, k)


def faiss_kmeans(samples: Array, codes: int) -> Work:
    import faiss

    def work() -> object:
        means = faiss.Kmeans(samples.shape[1], codes, niter=25)
        means.train(samples)
        return means.index.search(samples, 1)

    return work


def sklearn_ward(image: Array, regions: int) -> Work:
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.feature_extraction.image import grid_to_graph

    ward = AgglomerativeClustering(regions, connectivity=grid_to_graph(*image.shape[:2]))
    return lambda: ward.fit_predict(image.reshape(-1, image.shape[2]))


def higra_ward(image: Array) -> Work:
    import higra

    graph = higra.get_8_adjacency_graph(image.shape[:2])
    pixels = image.reshape(-1, image.shape[2]).astype(np.float64)
    return lambda: higra.binary_partition_tree_ward_linkage(graph, pixels)


def sklearn_embedding(method: str, points: Array, threads: int) -> Work:
    from sklearn import manifold

    kind = {
        "isomap": manifold.Isomap,
        "lle": manifold.LocallyLinearEmbedding,
        "laplacian": manifold.SpectralEmbedding,
    }[method]
    embedding = kind(n_neighbors=NEIGHBORS, n_components=3, n_jobs=threads)
    wide = points.astype(np.float64)
    return lambda: embedding.fit_transform(wide)


def torch_search(samples: Array, queries: Array, pick: Callable[[Any, Any], object]) -> Work:
    """Gives `pick` some queries and their squared distances less their norms, 2 GiB at a time."""
    import torch

    references, points = (torch.from_numpy(part).cuda() for part in (samples, queries))

    def work() -> None:
        norms = references.square().sum(1)
        for part in points.split((1 << 29) // len(references)):
            pick(part, torch.addmm(norms, part, references.T, alpha=-2))
        torch.cuda.synchronize()

    return work


def torch_knn(samples: Array, queries: Array, k: int) -> Work:
    return torch_search(samples, queries, lambda _, squared: squared.topk(k, largest=False))


def torch_opf(samples: Array, costs: Array, queries: Array) -> Work:
    import torch

    floors = torch.from_numpy(costs).cuda()

    return torch_search(
        samples,
        queries,
        lambda part, rest: rest.add_(part.square().sum(1)[:, None]).clamp_(min=floors).argmin(1),
    )
