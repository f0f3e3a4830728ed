"""Each kind of encoder gives the vectors of sentence-transformers, or is refused with a reason."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from pipeline.models import FineTunedEncoder
from pipeline.models.encoders import hub
from pipeline.models.encoders.frozen import frozen_encoder
from tests.encoders.tiny import WORDS, write_encoder
from tests.support import tickets

pytestmark = pytest.mark.slow  # they load torch, and convert an encoder
DRAW = random.Random(0)
PROBES = [" ".join(DRAW.choices(WORDS, k=count)) for count in (1, 3, 3, 9, 20, 45, 60, 300, 3000)]
PROBES += ["  INVOICE Help\n\n today ", "parcel 日本 👍"]
DECODER = {"num_key_value_heads": 1, "head_dim": 16, "max_position_embeddings": 128}
CHAT = "{% for m in messages %}<s>{{ m['role'] }}\n{{ m['content'] }}</s>\n{% endfor %}"
# An architecture, its settings, and what sentence-transformers puts around it.
CASES = {
    "Bert, as transformers saves it": ("Bert", {}, None),
    "Roberta, as transformers saves it": ("Roberta", {}, None),
    "DistilBert with Dense": ("DistilBert", {}, {"dense": True}),
    "Electra by its first piece": ("Electra", {}, {"pooling": "cls"}),
    "ModernBert": ("ModernBert", {"local_attention": 8, "cls_token_id": 1, "sep_token_id": 2}, {}),
    "Qwen3": ("Qwen3", DECODER, {"pooling": "lasttoken", "prompt": "team order: "}),
    "Qwen3 with a chat template": ("Qwen3", DECODER, {"pooling": "lasttoken", "chat": True}),
    "Gemma": (
        "Gemma3Text",
        DECODER | {"sliding_window": 8, "use_bidirectional_attention": True},
        {"dense": True, "prompt": "help | ", "include_prompt": False},
    ),
    "every pooling at once, in lower case": (
        "Bert",
        {},
        {"pooling": ("max", "weightedmean", "mean_sqrt_len_tokens", "lasttoken"), "lower": True},
    ),
    "static": (None, {}, {}),
    "static with Dense": (None, {}, {"dense": True}),
}


def byte_level_tokenizer():
    """One that reads case and white space, as BERT's does not."""
    from tokenizers import ByteLevelBPETokenizer, processors
    from transformers import PreTrainedTokenizerFast

    learned = ByteLevelBPETokenizer()
    special = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
    learned.train_from_iterator(
        PROBES, 400, show_progress=False, special_tokens=[*special.values()]
    )
    ends = [("<s>", 1), ("</s>", 2)]
    learned.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=ends)
    return PreTrainedTokenizerFast(tokenizer_object=learned._tokenizer, **special)


def write_case(folder, kind, config, around):
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    tokenizer = byte_level_tokenizer()
    tokenizer.chat_template = CHAT if around and around.get("chat") else None
    if kind:
        # Large weights, or every piece would attend to all the others alike.
        config = {"initializer_range": 0.2, "bos_token_id": 1, "eos_token_id": 2} | config
        write_encoder(folder / "bare", kind=kind, tokenizer=tokenizer, **config)
        if around is None:
            return str(folder / "bare")
        first = modules.Transformer(str(folder / "bare"), do_lower_case=around.get("lower", False))
        mode, include_prompt = around.get("pooling", "mean"), around.get("include_prompt", True)
        parts = [first, modules.Pooling(32, mode, include_prompt=include_prompt)]
    else:
        torch.manual_seed(0)
        parts = [modules.StaticEmbedding(tokenizer, embedding_dim=32)]
    if around.get("dense"):
        parts += [modules.Dense(32, 48), modules.Dense(48, 24, bias=False), modules.Normalize()]
    prompts = {"prompts": {"own": around["prompt"]}} if "prompt" in around else {}
    model = SentenceTransformer(
        modules=parts, default_prompt_name=(prompts and "own") or None, **prompts
    )
    model.save(str(folder / "whole"), create_model_card=False)
    return str(folder / "whole")


def library_vectors(folder, texts, window=None):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder), device="cpu")
    if window:
        model.max_seq_length = window
    return model.encode(texts, normalize_embeddings=True)


@pytest.mark.parametrize("case", CASES)
def test_vectors_are_the_library_s(case, tmp_path, capfd):
    folder = write_case(tmp_path, *CASES[case])
    capfd.readouterr()
    encoder = frozen_encoder(folder, 256)
    assert capfd.readouterr() == ("", "")
    ours = encoder.encode(PROBES, threads=2)
    # The library would take RoBERTa past its last position.
    theirs = library_vectors(folder, PROBES, 65 if "Roberta" in case else None)
    assert (ours * theirs).sum(axis=1).min() >= 0.98
    np.testing.assert_array_equal(np.vstack([encoder.encode([it]) for it in PROBES]), ours)


@pytest.mark.parametrize("case", ["Qwen3", "static with Dense"])
def test_they_can_be_fine_tuned(case, tmp_path):
    texts, labels = zip(*tickets(64), strict=True)
    model = FineTunedEncoder(write_case(tmp_path, *CASES[case]), epochs=12, precision="float32")
    assert model.fit(texts, y := [label for (label,) in labels]).score(texts, y) > 0.9


def test_weights_under_other_names_are_refused(tmp_path):
    from safetensors.torch import load_file, save_file

    file = Path(write_encoder(tmp_path), "model.safetensors")
    weights = load_file(file)
    save_file({key: it for key, it in weights.items() if "pooler" not in key}, file)
    assert frozen_encoder(str(tmp_path), 64).width == 32  # that layer is never used
    save_file({key.replace("layer.1.", "block.1."): it for key, it in weights.items()}, file)
    with pytest.raises(ValueError, match="weights are not those"):
        frozen_encoder(str(tmp_path), 64)


def test_a_module_of_its_own_is_never_run(tmp_path):
    folder = Path(write_case(tmp_path, *CASES["static"]))
    (folder / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    listed = json.loads((folder / "modules.json").read_text())
    (folder / "modules.json").write_text(json.dumps([listed[0] | {"type": "mine.Module"}]))
    with pytest.raises(ValueError, match="code of its own"):
        frozen_encoder(str(folder), 64)
    assert not (tmp_path / "ran").exists()


def test_e5_is_known_by_its_description_in_any_folder(tiny, tmp_path):
    from pipeline.models.encoders.backbone import Backbone

    folder = shutil.copytree(tiny, tmp_path / "run-3-e5")
    assert Backbone(hub.locate(str(folder)), 64).reader.prefix == ""
    (folder / "README.md").write_text('# Multilingual-E5-base\nStart each text with "query: ".')
    assert Backbone(hub.locate(str(folder)), 64).reader.prefix == "query: "
