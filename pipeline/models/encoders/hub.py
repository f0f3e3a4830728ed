"""From an encoder's name to its files. Only weights and settings are fetched, and never code."""

import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from pipeline.utils.digests import files_digest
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
_FILES = ["*.json", "*.txt", "*.model", "model.safetensors", "model-*.safetensors"]
_OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*"]
_LIBRARIES = ("huggingface_hub", "onnx", "onnxruntime", "tokenizers", "transformers")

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
        if not any(folder.glob("*.safetensors")) or not (folder / "config.json").exists():
            raise unloadable(encoder, "it needs a config.json and weights in safetensors format")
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
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError

    def snapshot(local: bool) -> Path:
        wanted = {"allow_patterns": _FILES, "ignore_patterns": _OTHER_FORMATS}
        return Path(snapshot_download(name, revision=revision, local_files_only=local, **wanted))

    with suppress(OSError, ValueError):
        if _is_whole(folder := snapshot(local=True)):
            return folder
    say(f"Downloading {name} from Hugging Face.")
    try:
        folder = snapshot(local=False)
    except HfHubHTTPError as error:
        if (
            revision
            and revision == REVISIONS.get(name)
            and error.response.status_code in (403, 404)
        ):
            say(f"Revision {revision[:7]} of {name} is not served here, so its latest is used.")
            return _snapshot(name, None)
        raise unloadable(name, f"Hugging Face answered {error.response.status_code}") from None
    except Exception as error:  # each HTTP library has errors of its own
        is_name = isinstance(error, ValueError) and not isinstance(error, OSError)
        reason = "that is no name of a model" if is_name else "Hugging Face can't be reached"
        raise unloadable(name, reason) from error
    if not _is_whole(folder):
        raise unloadable(name, "it lacks a tokenizer, or weights in safetensors format")
    return folder


def _is_whole(folder: Path) -> bool:
    patterns = ["tokenizer.json", "vocab.*", "*.model"]
    has_tokenizer = any(any(folder.glob(pattern)) for pattern in patterns)
    return has_tokenizer and any(folder.glob("*.safetensors")) and (folder / "config.json").exists()
