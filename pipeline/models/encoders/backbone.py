"""A Hugging Face encoder in torch: from word pieces to one vector per text."""

import json
import re
from typing import Any

import torch

from pipeline.models.encoders.encoder import Reader
from pipeline.models.encoders.hub import Source, unloadable


class Backbone(torch.nn.Module):
    def __init__(self, source: Source, max_tokens: int) -> None:
        super().__init__()
        self.source = source
        self.transformer, tokenizer = _load(source)
        pooling = _settings(source, "1_Pooling/config.json")
        self.first_token_only = bool(
            pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        )
        self.padding_id = tokenizer.pad_token_id or 0
        window = min(
            max_tokens,
            tokenizer.model_max_length,
            _settings(source, "sentence_bert_config.json").get("max_seq_length") or max_tokens,
            getattr(self.transformer.config, "max_position_embeddings", max_tokens + 2) - 2,
        )
        prefix = "query: " if re.search(r"(?i)(^|[/_-])e5([_-]|$)", source.name) else ""
        self.reader = Reader(tokenizer.backend_tokenizer.to_str(), window, prefix)
        self.eval()  # in training too, where dropout made no difference on validation data

    def forward(self, pieces: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        """The vectors to average, of shape (texts, tokens, width). No mask means no padding."""
        states = self.transformer(input_ids=pieces, attention_mask=mask)[0]
        return states[:, :1] if self.first_token_only else states

    def pooled(self, pieces: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        states = self(pieces, mask)
        if mask is None or self.first_token_only:
            return states.mean(dim=1)
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def _load(source: Source) -> tuple[Any, Any]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"trust_remote_code": False, "local_files_only": True}
    try:
        config = transformers.AutoConfig.from_pretrained(source.folder, **safely)
        has_encoder = type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
        kind = transformers.AutoModelForTextEncoding if has_encoder else transformers.AutoModel
        # Seeded, since a checkpoint may lack a layer that we never use.
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            model = kind.from_pretrained(
                source.folder,
                use_safetensors=True,
                dtype=torch.float32,
                attn_implementation="eager",
                **safely,
            )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.folder, **safely)
    except Exception as error:  # each architecture fails in its own way
        first_line = str(error).strip().partition("\n")[0][:200]
        needs_code = "trust_remote_code" in str(error)
        reason = "it needs code of its own, which is never run" if needs_code else first_line
        raise unloadable(source.name, reason.rstrip(".")) from error
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(
        tokenizer.all_special_ids
    ):
        raise unloadable(source.name, "it has no tokenizer.json")
    return model, tokenizer


def _settings(source: Source, name: str) -> dict[str, Any]:
    """Those that sentence-transformers keeps beside the weights, if it does."""
    file = source.folder / name
    return json.loads(file.read_bytes()) if file.exists() else {}
