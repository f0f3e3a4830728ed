"""From an encoder's name to its files. Only weights and settings are fetched, and never code."""

import json
import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from pipeline.utils.digests import digest, files_digest
from pipeline.utils.terminal import say

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    E5: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    MPNET: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "*model.safetensors", "*model-*.safetensors"]
_OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*"]
_LIBRARIES = ("huggingface_hub", "onnx", "onnxruntime", "sentence_transformers", "tokenizers")
_INCOMPLETE = "it lacks a tokenizer, settings, or some layer's weights in safetensors format"

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


class Source(NamedTuple):
    name: str
    revision: str  # a commit, or a digest of a folder's files
    folder: Path


def check_encoder(encoder: str) -> None:
    """What can be told before any work."""
    if not all(map(find_spec, _LIBRARIES)):
        raise ValueError("Pretrained encoders need an extra: pip install 'topicbench[embeddings]'")
    is_path = encoder.startswith(("/", ".", "~")) or encoder.count("/") > 1
    if is_path and not Path(encoder).expanduser().is_dir():
        raise unloadable(encoder, "there is no such folder")


def locate(encoder: str) -> Source:
    """A folder, NAME or NAME@REVISION. A name stays at the revision that was first downloaded."""
    folder = Path(encoder).expanduser()
    if folder.is_dir():
        if not _is_whole(folder):
            raise unloadable(encoder, _INCOMPLETE)
        return Source(folder.resolve().name, files_digest([folder]), folder)
    name, _, revision = encoder.partition("@")
    folder = _snapshot(name, revision or REVISIONS.get(name))
    return Source(name, folder.name, folder)


def unloadable(encoder: str, reason: str) -> ValueError:
    return ValueError(
        f"Can't load the encoder {encoder}: {reason}. Check the name, or get it "
        "elsewhere with `hf download NAME --local-dir FOLDER` and set model.encoder=FOLDER "
        "(in a stack, model.members.embeddings.input.encoder=FOLDER)."
    )


def _snapshot(name: str, revision: str | None) -> Path:
    """After a whole download, a ref of our own names its commit. Other programs move `main`."""
    ref = f"topicbench-{digest(revision)}"
    if folder := _cached(name, ref):
        return folder
    # transformers fetches only its own files. Without these, pooling and length are unknown.
    folder = _cached(name, revision)
    if not folder or not any((folder / it).exists() for it in ("modules.json", ".gitattributes")):
        folder = _download(name, revision)
    with suppress(OSError):  # the cache may be read-only
        (folder.parents[1] / "refs").mkdir(exist_ok=True)
        (folder.parents[1] / "refs" / ref).write_text(folder.name)
    return folder


def _cached(name: str, revision: str | None) -> Path | None:
    with suppress(OSError, ValueError):
        if _is_whole(folder := _fetch(name, revision, local=True)):
            return folder
    return None


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import model_info
    from huggingface_hub.errors import HfHubHTTPError

    say(f"Downloading {name} from Hugging Face.")
    try:
        model_info(name, revision=revision)  # or a refusal would pass for being offline
        folder = _fetch(name, revision, local=False)
    except Exception as error:  # each HTTP library has errors of its own
        refusals = (it for it in (error, error.__cause__) if isinstance(it, HfHubHTTPError))
        status = next((refusal.response.status_code for refusal in refusals), None)
        if status in (403, 404) and revision and revision == REVISIONS.get(name):
            say(f"Revision {revision[:7]} of {name} is not served here, so its latest is used.")
            return _snapshot(name, None)
        if status:
            raise unloadable(name, f"Hugging Face answered {status}") from None
        is_name = isinstance(error, ValueError) and not isinstance(error, OSError)
        reason = "that is no name of a model" if is_name else "Hugging Face can't be reached"
        raise unloadable(name, reason) from error
    if not _is_whole(folder):
        raise unloadable(name, _INCOMPLETE)
    return folder


def _fetch(name: str, revision: str | None, local: bool) -> Path:
    from huggingface_hub import snapshot_download

    wanted = {"allow_patterns": _FILES, "ignore_patterns": _OTHER_FORMATS}
    return Path(snapshot_download(name, revision=revision, local_files_only=local, **wanted))


def _is_whole(folder: Path) -> bool:
    """Whether it has a tokenizer and weights, and so has each module that it lists."""
    wanted = {"Pooling": "config.json", "Dense": "*.safetensors"}
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
        for module in json.loads((folder / "modules.json").read_bytes()):
            pattern = wanted.get(module["type"].rpartition(".")[2])
            if pattern and not any((folder / module["path"]).glob(pattern)):
                return False
    has_tokenizer = any(any(folder.rglob(it)) for it in ("tokenizer.json", "vocab.*", "*.model"))
    return has_tokenizer and any(folder.rglob("*.safetensors"))
