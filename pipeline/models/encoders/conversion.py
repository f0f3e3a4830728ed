"""From an encoder in torch to an ONNX graph with 8-bit weights."""

import hashlib
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import onnx
import torch

from pipeline.models.encoders.backbone import Backbone
from pipeline.models.encoders.encoder import Encoder, session_of, unit_means
from pipeline.models.encoders.hub import unloadable
from pipeline.models.encoders.rounding import products, rounded, switch
from pipeline.utils.digests import digest
from pipeline.utils.processes import release_memory

LEAST_COSINE = 0.985  # of every probe, which leaves other texts room to reach 0.98
LARGEST_GRAPH = 2**31 - 2**20  # bytes, which is all that ONNX can hold in one file
MOST_SEARCHED = 300e6  # weights; a larger encoder is rounded as a whole or not at all
PROBES = [
    *(".", "OK", "Thanks!"),  # rounding does most harm to the shortest texts
    "Thanks for the quick reply!",
    "Where is the card that I ordered on 3 May?",
    "What is the longest river in South America?",
    "Oil prices rose again on Tuesday after the ministry said that exports had fallen by a tenth.",
    "I sat through two hours of this film hoping that it would get better. It never did, although "
    "the music is lovely and the two children act with more conviction than anybody else.",
    "URGENT:  Invoice No. 4417\n\nSchöne Grüße из Москвы 東京 👍",
]


def convert(backbone: Backbone) -> Encoder:
    """In 8 bits, as far as that leaves its vectors alone. The backbone is used up."""
    source, reader = backbone.source, backbone.reader
    # Long enough to fill the window, where attention may work otherwise.
    probes = [*PROBES, " ".join(PROBES * (min(reader.window, 2048) // 80 + 1))]
    exact = backbone.library_vectors(probes)
    _halve_table(backbone.table)
    release_memory()
    one_by_one = not backbone.plain_pooling
    example = torch.tensor(reader.pieces([PROBES[-2]] * (1 if one_by_one else 2)))
    model = _export(backbone, example)
    del backbone.model
    release_memory()
    bare = Encoder(
        source.name, source.revision, reader, np.empty(0), exact.shape[1], "", one_by_one
    )
    for in_8_bits in _choices(model, reader.pieces(probes), exact):
        candidate = rounded(model, in_8_bits)
        if sum(len(it.raw_data) for it in candidate.graph.initializer) > LARGEST_GRAPH:
            raise unloadable(source.name, "it is over 2 GB, even with smaller weights")
        graph = candidate.SerializeToString()
        fingerprint = digest(hashlib.sha256(graph).hexdigest(), vars(reader))
        encoder = replace(bare, graph=np.frombuffer(graph, np.uint8), fingerprint=fingerprint)
        try:
            cosines = (encoder.encode(probes) * exact).sum(axis=1)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise unloadable(source.name, "ONNX Runtime can't run it") from error
        if cosines.min() >= LEAST_COSINE:
            return encoder
    raise unloadable(source.name, "its vectors change when it is exported to ONNX")


def _choices(model: Any, probes: list[list[int]], exact: np.ndarray) -> Iterator[set[str]]:
    """Which products to round: all, then all but the most harmful for their size, then none."""
    sizes = products(model)
    yield set(sizes)
    if sum(sizes.values()) <= MOST_SEARCHED:
        session = session_of(rounded(model, sizes, switched=True).SerializeToString())

        def errors(chosen: set[str], rows: np.ndarray) -> np.ndarray:
            switches = {switch(name): np.array([name in chosen]) for name in sizes}
            found = np.vstack([unit_means(session, [probes[row]], switches) for row in rows])
            return 1 - (found * exact[rows]).sum(axis=1)

        kept, every = set(sizes), np.arange(len(probes))
        failing = every[errors(kept, every) > 1 - LEAST_COSINE]
        worst = np.array(sorted(failing, key=lambda row: len(probes[row]))[:2], int)
        if len(worst) and errors(set(), worst).max() < 1 - LEAST_COSINE:
            for name in sorted(sizes, key=lambda it: -errors({it}, worst).sum() / sizes[it]):
                kept.remove(name)
                if all(errors(kept, rows).max() <= 1 - LEAST_COSINE for rows in (worst, every)):
                    yield kept
                    break
    yield set()


def _halve_table(table: torch.nn.Embedding) -> None:
    """That of word pieces is most of a small encoder's size."""
    table.weight.data = table.weight.data.half()
    table.register_forward_hook(lambda _module, _pieces, rows: rows.float())


def _export(backbone: Backbone, example: torch.Tensor) -> Any:
    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore"),
        mock.patch.object(torch._C, "_jit_onnx_log"),  # which prints the whole graph if it fails
    ):
        file = str(Path(folder, "model.onnx"))
        try:
            torch.onnx.export(
                backbone,
                (example,),
                file,
                input_names=["pieces"],
                dynamic_axes={"pieces": {0: "texts", 1: "tokens"}},
                opset_version=17,
                dynamo=False,
            )
        except Exception as error:  # each architecture fails in its own way
            raise unloadable(backbone.source.name, "it can't be exported to ONNX") from error
        return onnx.load(file)
