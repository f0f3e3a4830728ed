from pathlib import Path

import pytest

from pipeline.corpora.files import read_files
from pipeline.errors import PipelineError

HEADER = ("text", "label")
NATIONAL = [
    ("cp1250", "Zásilka přišla poškozená, chtěl bych vrátit peníze"),
    ("cp1250", "Przesyłka była uszkodzona, proszę o zwrot pieniędzy, może jutro"),
    ("iso8859-2", "Zásilka přišla poškozená, chtěl bych vrátit peníze"),
    ("cp1251", "Посылка не пришла вовремя, верните мне деньги за доставку"),
    ("koi8-r", "Посылка не пришла вовремя, верните мне деньги за доставку"),
    ("cp1252", "Größe und Qualität – “très bien”, señor, não há problema"),
    ("cp1253", "Το δέμα δεν έφτασε ποτέ, θέλω τα χρήματά μου πίσω"),
    ("cp1254", "Siparişim hâlâ gelmedi, kartımdan çekilen tutar doğru değil"),
    ("cp1257", "Siuntinys atėjo sugadintas, norėčiau grąžinti pinigus už prekę"),
    ("mac_roman", "Le colis est arrivé très abîmé, je préfère être remboursé"),
    ("cp932", "注文した商品がまだ届きません。キャンセルをお願いします"),
    ("gb18030", "我订购的商品还没有送到，请问什么时候可以发货"),
    ("big5", "我訂購的商品還沒有送到，請問什麼時候可以發貨"),
    ("cp949", "주문한 상품이 아직 도착하지 않았습니다"),
    ("utf-8", "Посылка 还没有送到 🙂"),
    ("utf-16-le", "我订购的商品还没有送到，请问什么时候可以发货"),
]
PLAIN = [("I was charged twice for this order and want my money back", "a")] * 12


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "cp1252", "latin-1", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_encodings(write, read, tickets, encoding):
    assert read(write("a.csv", [HEADER, *tickets], encoding)) == tickets


@pytest.mark.parametrize(("encoding", "sentence"), NATIONAL)
@pytest.mark.parametrize("above", [[], PLAIN * 4], ids=["at once", "after English"])
def test_national_encodings(write, read, monkeypatch, encoding, sentence, above):
    monkeypatch.setattr("pipeline.corpora.files.formats.source.CHUNK", 1024)
    rows = above + [(f"{sentence} {number}", "ab"[number % 2]) for number in range(20)]
    assert read(write("a.csv", [HEADER, *rows], encoding)) == rows


def test_a_turkish_export_and_the_word_that_shows_it():
    corpus = read_files(Path(__file__).parent / "samples/turkish-cp1254.csv")
    assert "ödeme şikayeti" in corpus.classes
    assert "cp1254 (as in 'ödeyemiyorum')" in corpus.notes[0]


@pytest.mark.parametrize(
    "text", ["un café noir", "it costs £5", "only 5 €", "I don’t know", "Mr Müller", "déjà vu"]
)
def test_a_western_file_with_one_accent(write, read, text):
    rows = [*PLAIN, (text, "b")]
    assert read(write("a.csv", [HEADER, *rows], "cp1252")) == rows


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_only_accent_may_be_in_the_last_row(write, read, encoding):
    rows = [("plain words " * 100 + "end", "a")] * 2000 + [("un café noir", "b")]
    assert read(write("a.csv", [HEADER, *rows], encoding))[-1] == rows[-1]


def test_two_words_of_another_script_and_the_setting(write, read, tickets):
    rows = [*tickets[4:7], ("Посылка пропала", "shipping")]
    path = write("a.csv", [HEADER, *rows], "cp1251")
    assert read(path) == read(path, encoding="cp1251") == rows
    with pytest.raises(PipelineError, match=r"data\.encoding="):
        read_files(path, encoding="utf-8")


def test_a_western_row_in_a_utf8_file_is_shown_and_garbles_nothing(write, tickets):
    content = write("a.csv", [HEADER, *tickets]).read_bytes() + b"d\xe9j\xe0 vu again,login\n"
    with pytest.raises(PipelineError, match=r"d.j. vu again.*does not fit the encoding"):
        read_files(write("a.csv", content))
