"""A published encoder, converted once per machine and kept in the user's cache folder."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from pipeline.models.encoders.encoder import Encoder, Reader
from pipeline.models.encoders.hub import Source, locate
from pipeline.utils.digests import digest
from pipeline.utils.disk import read_json, sealed_folder, still_sound, write_json
from pipeline.utils.sources import source_digest


def frozen_encoder(name: str, max_tokens: int) -> Encoder:
    return _converted(locate(name), max_tokens)


@lru_cache(maxsize=4)
def _converted(source: Source, max_tokens: int) -> Encoder:
    from platformdirs import user_cache_path  # which a served model need not have

    code = source_digest(["pipeline.models.encoders.conversion"])
    files = sorted(file.relative_to(source.folder).as_posix() for file in source.folder.rglob("*"))
    key = digest(source.name, source.revision, files, max_tokens, code)
    folder = user_cache_path("topicbench") / "encoders" / key
    with suppress(OSError):  # another process may be replacing it
        if still_sound(folder):
            return _load(folder)

    from pipeline.models.encoders.backbone import Backbone
    from pipeline.models.encoders.conversion import convert

    encoder = convert(Backbone(source, max_tokens))
    with suppress(OSError), sealed_folder(folder) as scratch:  # where nothing can be written
        encoder.graph.tofile(scratch / "model.onnx")
        about = vars(encoder) | {"reader": vars(encoder.reader), "graph": None}
        write_json(scratch / "encoder.json", about)
    return encoder


def _load(folder: Path) -> Encoder:
    about = read_json(folder / "encoder.json")
    graph = np.fromfile(folder / "model.onnx", np.uint8)
    return Encoder(**about | {"reader": Reader(**about["reader"]), "graph": graph})
