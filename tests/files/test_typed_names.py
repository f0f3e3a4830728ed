"""Names and paths arrive as they were typed, in a run's settings and in every other command."""

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from pipeline.commands import parse_options
from pipeline.commands.predict import Predict
from pipeline.config.compose import Composer
from pipeline.config.grid import parse_grid
from pipeline.config.plan import make_plan
from pipeline.corpora.files import read_files, stream_documents
from pipeline.stages.download import corpus_reader
from pipeline.utils.arguments import quoted, unquoted

COMPOSER = Composer()
NAMES = ["Betreff (kurz)", "Erläuterung", "Text (short, or long)", "Price [EUR]", "Customer's note"]
NAMES += [
    'the "body"',
    r"\\srv\x",
    "a=b: c?",
    "1.10",
    "true",
    "[a] or [b]",
    "'s Gravenhage",
    "本文",
]


def jobs(*words):
    return make_plan(COMPOSER, ["data=files", *words]).jobs


def read_by_both(path, typed):
    (value,) = parse_grid([f"data.text={typed}"])["data.text"]
    parsed = OverridesParser.create().parse_override(f"text={value}").value()
    trained = read_files(path, text=OmegaConf.create({"text": parsed}).text).documents
    streamed = stream_documents(path, **parse_options(Predict, [f"text={typed}"]).reading())
    assert [one.full_text for one in streamed] == [one.full_text for one in trained]
    return [one.full_text for one in trained]


@pytest.fixture
def table(write, tickets):
    def table(name):
        rows = [(f"Ticket {n}", text, text[::-1], label) for n, (text, label) in enumerate(tickets)]
        return write("a.csv", [("Überschrift (1)", name, "text", "label"), *rows])

    return table


@pytest.mark.parametrize("name", NAMES)
def test_a_column_alone_and_in_a_list(table, tickets, name):
    path, titled = table(name), [f"Ticket {n}\n{text}" for n, (text, _) in enumerate(tickets)]
    assert read_by_both(path, name) == [text for text, _ in tickets]
    assert read_by_both(path, f"[Überschrift (1), {name}]") == titled
    assert read_by_both(path, quoted(f"[Überschrift (1),{name}]")) == titled


@pytest.mark.parametrize("name", ["Area, main", "[x]", "${x}", "ends in \\", "a\\'b", "x]"])
def test_any_name_in_quotes(table, tickets, name):
    path, texts = table(name), [text for text, _ in tickets]
    assert unquoted(quoted(name)) == name
    assert read_by_both(path, quoted(name)) == read_by_both(path, f"[{quoted(name)}]") == texts


def test_a_list_through_the_whole_configuration(table):
    (job,) = jobs(f"data.path={table('Straße')}", "data.text=[Überschrift (1),Straße]")
    assert corpus_reader(job.settings)().text_columns == ["Überschrift (1)", "Straße"]


@pytest.mark.slow
@pytest.mark.parametrize("key", ["path", "test_path", "name", "sheet"])
def test_each_value_of_a_sweep(key):
    values = [r"\\srv\x\a.csv", "C:\\données (1, 2)\\", "it's"]
    given = [f"data.{key}={','.join(values)}", *(["data.path=a,b,c"] if key == "name" else [])]
    assert [job.settings.data[key] for job in jobs(*given)] == values


def test_a_network_path_in_any_setting():
    (job,) = jobs(r"++data.path=\\srv\x", "model=embed", r"model.encoder=\\srv\models\e5")
    assert job.settings.data["path"] == r"\\srv\x"
    assert job.settings.model["encoder"] == r"\\srv\models\e5"
