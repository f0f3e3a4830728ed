"""An encoder in torch, as sentence-transformers builds it: from word pieces to a vector."""

import hashlib
import json
import logging
import re
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer, processors

from pipeline.models.encoders.encoder import Reader
from pipeline.models.encoders.hub import Source, unloadable

STATIC_WINDOW = 8192  # a table of word vectors has no limit of its own, and costs next to nothing
_SAMPLE = "The order is late"
_E5 = re.compile(r"(?i)(^|[\s/_-])e5[_-](small|base|large)|^(multilingual-)?e5$")
_E5_SMALL_V2 = "a36563a3fac8ec8a"  # the start of its table, by which a renamed copy is known


class Backbone(torch.nn.Module):
    """`model` is a transformer or a table of word vectors, its pooling and any further layers."""

    def __init__(self, source: Source, max_tokens: int) -> None:
        super().__init__()
        self.source, self.model = source, _load_whole(source)
        table, transformer = (
            getattr(self.model[0], "embedding", None),
            self.model.transformers_model,
        )
        self.bag = table if isinstance(table, torch.nn.EmbeddingBag) else None
        tokenizer = getattr(self.model[0], "tokenizer", None)
        if getattr(tokenizer, "truncation_side", "right") != "right":
            raise unloadable(source.name, "it keeps the end of a long text, and not its opening")
        tokenizer = getattr(tokenizer, "backend_tokenizer", tokenizer)
        if not isinstance(tokenizer, Tokenizer) or not (self.bag or transformer):
            raise unloadable(source.name, "it has no tokenizer.json")
        if self.bag:
            self.table = torch.nn.Embedding.from_pretrained(self.bag.weight)
            window, self.size = (tokenizer.truncation or {}).get("max_length", STATIC_WINDOW), 1
        else:
            self.table = transformer.get_input_embeddings()
            window = min(max_tokens, self.model.max_seq_length, _positions(transformer))
            config = transformer.config.get_text_config()
            self.size = getattr(config, "num_hidden_layers", 12) * self.table.embedding_dim
            self.model.max_seq_length = window
        self.prompt = self.model.prompts.get(self.model.default_prompt_name) or self._e5_prompt()
        self.example = self.model.preprocess([_SAMPLE], prompt=self.prompt)
        if "offsets" in self.example and not self.bag:
            raise unloadable(source.name, "it routes texts to a table of word vectors")
        self.reader = self._reader(Tokenizer.from_str(tokenizer.to_str()), window)
        self.plain_pooling = _plain_pooling(self.model)
        self.eval()  # in training too, where dropout made no difference on validation data

    def forward(self, pieces: torch.Tensor) -> torch.Tensor:
        """For texts without padding, the vectors to average, of shape (texts, some, width)."""
        # Without a mask, an export would lose a sliding window or a causal one.
        features = self._features(pieces, torch.ones_like(pieces))
        if not self.plain_pooling:
            return features["sentence_embedding"][:, None, : self.model.truncate_dim]
        return features["token_embeddings"][:, : 1 if self.plain_pooling == "cls" else None]

    def pooled(self, pieces: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self._features(pieces, mask)["sentence_embedding"][:, : self.model.truncate_dim]

    def library_vectors(self, texts: list[str]) -> np.ndarray:
        """From the texts themselves, by none of our code."""
        options = {"prompt": self.prompt, "normalize_embeddings": True, "show_progress_bar": False}
        return self.model.encode(texts, batch_size=1, **options)

    def _features(self, pieces: torch.Tensor, mask: torch.Tensor) -> dict[str, Any]:
        if not self.bag:
            tensors = {"input_ids": pieces, "attention_mask": mask, "token_type_ids": 0 * pieces}
            return self.model({key: tensors.get(key, it) for key, it in self.example.items()})
        # The library's EmbeddingBag can't be exported with a batch of any size.
        states = self.table(pieces)
        mean = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        features = {"token_embeddings": states, "sentence_embedding": mean}
        for module in list(self.model)[1:]:
            features = module(features)
        return features

    def _reader(self, tokenizer: Tokenizer, window: int) -> Reader:
        """The library may put other pieces around a text than the tokenizer does, or none."""
        tokenizer.no_padding()
        tokenizer.no_truncation()
        wanted = self.example["input_ids"].flatten().tolist()
        if tokenizer.encode(self.prompt + _SAMPLE).ids == wanted:
            return Reader(tokenizer.to_str(), window, self.prompt)
        for prefix in (self.prompt, ""):  # a chat template holds the prompt apart from the text
            own = tokenizer.encode(prefix + _SAMPLE, add_special_tokens=False).ids
            for at in (at for at in range(len(wanted)) if wanted[at : at + len(own)] == own):
                ends = {"before": wanted[:at], "after": wanted[at + len(own) :]}
                added = [
                    {"id": key, "ids": it, "tokens": [""] * len(it)} for key, it in ends.items()
                ]
                template = processors.TemplateProcessing("before $A after", None, added)
                tokenizer.post_processor = template
                return Reader(tokenizer.to_str(), window, prefix)
        raise unloadable(self.source.name, "it reads texts in a way that its tokenizer does not")

    def _e5_prompt(self) -> str:
        """These encoders were trained with one, which only their descriptions mention."""
        files = [self.source.folder / name for name in ("config.json", "README.md")]
        config, card = (it.read_text("utf-8", "replace") if it.exists() else "" for it in files)
        names = [self.source.name, json.loads(config or "{}").get("_name_or_path", "")]
        names += re.findall(r"(?m)^(?:# |- name: ).*", card)[:2] if "query: " in card else []
        is_named = any(_E5.search(it) and not re.search("instruct|mistral", it) for it in names)
        start = hashlib.sha256(self.table.weight[:4].detach().half().numpy().tobytes())
        return "query: " if is_named or start.hexdigest()[:16] == _E5_SMALL_V2 else ""


def _positions(transformer: Any) -> float:
    """RoBERTa and its kin count positions from after the padding's."""
    table = getattr(getattr(transformer, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is None:
        return np.inf
    return table.num_embeddings - table.padding_idx - 1  # type: ignore[union-attr]


def _plain_pooling(model: Any) -> str | None:
    """The mean or the first piece (cls), if a text's vector has the direction of just that."""
    kinds = [type(it).__name__ for it in model if type(it).__name__ != "Normalize"]
    if model.truncate_dim:
        return None
    if kinds == ["StaticEmbedding"]:
        return "mean"
    is_plain = kinds == ["Transformer", "Pooling"] and model[1].include_prompt
    return model[1].pooling_mode if is_plain and model[1].pooling_mode in ("mean", "cls") else None


def _load_whole(source: Source) -> Any:
    """A layer that the checkpoint lacks gets random weights, which two seeds bring to light."""
    model, drew = _load(source, seed=0)
    if drew:
        first, second = (
            it.encode(_SAMPLE, show_progress_bar=False) for it in (model, _load(source, seed=1)[0])
        )
        if not np.allclose(first, second, atol=1e-4):
            raise unloadable(source.name, "its weights are not those that its config.json names")
    return model


def _load(source: Source, seed: int) -> tuple[Any, bool]:
    """The model, and whether it drew random numbers."""
    import transformers
    from sentence_transformers import SentenceTransformer

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    weights = {"use_safetensors": True, "dtype": torch.float32, "attn_implementation": "eager"}
    safely = {"trust_remote_code": False, "local_files_only": True}
    try:
        with torch.random.fork_rng(devices=[]):
            before = torch.manual_seed(seed).get_state()
            model = SentenceTransformer(
                str(source.folder), device="cpu", model_kwargs=weights, **safely
            )
            drew = not torch.equal(before, torch.get_rng_state())
        model.encode(_SAMPLE, show_progress_bar=False)
    except Exception as error:  # each architecture fails in its own way
        first_line = str(error).strip().partition("\n")[0][:200]
        needs_code = "trust_remote_code" in str(error)
        reason = "it needs code of its own, which is never run" if needs_code else first_line
        raise unloadable(source.name, reason.rstrip(".")) from error
    tokenizer: Any = getattr(model[0], "tokenizer", None)
    if hasattr(tokenizer, "all_special_ids") and len(tokenizer) <= len(tokenizer.all_special_ids):
        raise unloadable(source.name, "it has no tokenizer.json")
    return model.float(), drew
