"""From a name to files, with a made-up hub in place of Hugging Face."""

import json
import shutil
from types import SimpleNamespace

import pytest

import pipeline
from pipeline.models.encoders import hub
from tests.encoders.tiny import write_encoder
from tests.support import tickets, write_tickets

NAME, OLD, NEW = "maker/encoder", "a" * 40, "b" * 40
BARE = {"config.json": "{}", "tokenizer.json": "{}", "model.safetensors": ""}
POOLING = [{"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}]
WHOLE = BARE | {"modules.json": json.dumps(POOLING), "1_Pooling/config.json": "{}"}


@pytest.fixture
def served(tmp_path, monkeypatch, no_network):
    """Its `main` is a commit, or None when offline. It refuses every other revision."""
    import huggingface_hub
    from huggingface_hub.errors import HfHubHTTPError

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository, fetch = tmp_path / "models--maker--encoder", hub._fetch

    def put(commit, files):
        for name, text in [*files.items(), ("../../refs/main", commit)]:
            (file := repository / "snapshots" / commit / name).parent.mkdir(0o777, True, True)
            file.write_text(text)
        return repository / "snapshots" / commit

    def model_info(name, revision):
        if state.main is None:
            raise OSError("no network")
        if name != NAME or revision:
            raise HfHubHTTPError(
                "", response=SimpleNamespace(status_code=403, headers={}, request=0)
            )

    state = SimpleNamespace(main=OLD, files=WHOLE, put=put)
    monkeypatch.setattr(huggingface_hub, "model_info", model_info)
    monkeypatch.setattr(
        hub,
        "_fetch",
        lambda *it, local: fetch(*it, local) if local else put(state.main, state.files),
    )
    return state


def test_without_a_hub_the_error_says_how_to_name_a_folder(no_network):
    with pytest.raises(ValueError, match=r"can't be reached.*model\.encoder=FOLDER"):
        hub.locate("nobody/nothing")


def test_a_refusal_is_not_called_unreachable(served):
    with pytest.raises(ValueError, match="answered 403"):
        hub.locate("maker/private")


def test_a_pinned_revision_that_is_refused_falls_back_and_then_works_offline(served, monkeypatch):
    monkeypatch.setitem(hub.REVISIONS, NAME, NEW)
    assert hub.locate(NAME).revision == OLD
    served.main = None
    assert hub.locate(NAME).revision == OLD


def test_what_transformers_cached_is_not_taken_for_the_whole(served):
    served.put(OLD, BARE)
    served.main = None
    with pytest.raises(ValueError, match="can't be reached"):
        hub.locate(NAME)
    served.main = OLD
    assert (hub.locate(NAME).folder / "1_Pooling/config.json").exists()


@pytest.mark.parametrize("files", [BARE, WHOLE], ids=["bare", "whole"])
def test_a_name_stays_at_its_first_revision_when_another_program_moves_main(served, files):
    served.files = files
    assert hub.locate(NAME).revision == OLD
    served.put(NEW, files)
    served.main = None
    assert hub.locate(NAME).revision == OLD


@pytest.mark.slow
def test_resume_notices_an_edited_folder(project, tiny):
    write_tickets("tickets.csv", tickets(60))
    folder = shutil.copytree(tiny, project / "encoder")

    def run():
        settings = ["data=files", "data.path=tickets.csv", f"model.encoder={folder}", "resume=true"]
        return pipeline.run(*settings, model="embed").run_id[0]

    first = run()
    assert run() == first
    write_encoder(folder, seed=1)
    assert run() != first
