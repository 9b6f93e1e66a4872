import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vslda_ppl.corpus import Corpus, as_corpus, indexing, ragged, tokenize
from vslda_ppl.corpus.tokenizer import split_chunk


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The cat, the HAT; a b2b_x", "the cat the hat a b2b_x"),
        ("Café CAFÉ naïve Straße", "café café naïve straße"),
        ("don't don’t donʼt 'quoted' dogs' l’été", "don't don't don't quoted dogs l été"),
        (
            "H1N1 H5N1 CO2 3D 1990s 2024 1_000 _new_york_ 9_lives",
            "h1n1 h5n1 co2 3d 1990s new_york 9_lives",
        ),
        ("Ann's BBC’S 1990's it's I'm won't O'Neil", "ann bbc it i'm won't o'neil"),
        (
            "L'État d'eau l'homme dell'arte qu'il м'ясо",
            "l état d eau l homme dell arte qu il м'ясо",
        ),
        ('<p class="a b">Tea&nbsp;&amp;amp; caf&eacute;<br/>Ann&#39;s</p>', "tea café ann"),
        ("<style>p {top: 0}</style><!-- not\nshown -->a &lt;i&gt;b", "a b"),
        ("if a <b and c> d, law&regulation", "if a b and c d law regulation"),
        ("see:https://a.org/b_c?d=1 WWW.a.org bit.ly/x1 <jo.b@a.org> and/or @jo", "see and or jo"),
        ("ΟΔΟΣ.ΚΑΙ Οδός", "οδος και οδός"),
        ("Ёжик, мой «ДРУГ»", "ёжик мой друг"),
        ("हिन्दी भाषा। தமிழ் বাংলা", "हिन्दी भाषा தமிழ் বাংলা"),
        ("می\u200cخواهم كَتَبَ שָׁלוֹם", "می\u200cخواهم كَتَبَ שָׁלוֹם"),
        ("한국어 İstanbul", "한국어 istanbul"),
        ("ﬁne ＷＩＤＥ Acme™ x²", "fine wide acme x"),
        ("hy\u00adphen zero\u200bwidth no\u00a0break a\x00b", "hyphen zero width no break a b"),
        ("👩\u200d💻 42 \ud83d", ""),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_words(text, words, form):
    assert tokenize(unicodedata.normalize(form, text)) == (
        unicodedata.normalize("NFC", words).split()
    )


def test_the_shortcut_for_plain_words_agrees_with_the_pattern():
    letters = "".join(filter(str.isalpha, map(chr, range(0x3400))))
    letters += "".join(filter(str.isalpha, map(chr, range(0xF900, 0x10000))))
    assert [c for c in letters if split_chunk(f"é{c}") != tokenize(f"é{c}")] == []


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(st.text("aAbΣé\u0301'’ \n\u00a0\u00ad\u200c.1s_@/<>", max_size=20), max_size=8))
def test_a_corpus_holds_each_texts_words_across_blocks(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ragged, "BLOCK", 3)
        patch.setattr(indexing, "MAX_CHUNKS", 4)
        corpus = Corpus.from_texts(iter(texts))
    assert [corpus.tokens(d) for d in range(len(corpus))] == [tokenize(text) for text in texts]
    assert list(corpus.vocabulary) == sorted({word for text in texts for word in tokenize(text)})


@pytest.mark.parametrize(
    "text", ["我们今天去公园散步，天气很好。", "今日は天気がとても良いです。", "วันนี้อากาศดีมากเลยครับ"]
)
def test_text_without_spaces_points_to_pretokenized_input(text):
    with pytest.raises(ValueError, match=r"without spaces.*from_tokens.*--pretokenized"):
        Corpus.from_texts([text])
    with pytest.warns(UserWarning, match="without spaces"):
        Corpus.from_texts([text, "mostly spaced words " * 10])


@pytest.mark.filterwarnings("error")
def test_segmented_text_is_accepted():
    assert Corpus.from_texts(["我们 今天 去 公园", "วันนี้ อากาศ ดี"]).n_tokens == 7


def test_pretokenized_text_is_only_split():
    corpus = Corpus.from_texts(["New_York  B2B 中华人民共和国"], pretokenized=True)
    assert corpus.tokens(0) == ["New_York", "B2B", "中华人民共和国"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"pretokenized": True}, ["E-mail", "me,", "#Tea"]),
        ({"token_pattern": r"[a-z][a-z-]+"}, ["e-mail", "me", "tea"]),
        ({"token_pattern": r"#(\w+)"}, ["tea"]),
        ({"token_pattern": r"[^,]*"}, ["e-mail me", " #tea"]),
    ],
)
def test_a_saved_corpus_splits_new_texts_as_it_split_its_own(options, words):
    corpus = Corpus.from_dataset(Corpus.from_texts(["E-mail me, #Tea"], **options).to_dataset())
    assert corpus.tokens(0) == as_corpus(["E-mail me, #Tea"], like=corpus).tokens(0) == words
    with pytest.warns(UserWarning, match="like=fit.corpus"):
        as_corpus(Corpus.from_texts(["Tea"]), like=corpus)


@pytest.mark.parametrize("pattern", ["(", "(a)(b)"])
def test_a_bad_pattern_names_its_option(pattern):
    with pytest.raises(ValueError, match="--token-pattern"):
        Corpus.from_texts(["a"], token_pattern=pattern)
