"""Documents as sequences of word indices, and the ways to get them from files and from Python."""

from vslda_ppl.corpus.container import Corpus, as_corpus
from vslda_ppl.corpus.reading import FORMATS, read_corpus
from vslda_ppl.corpus.tokenizer import Tokenizer, tokenize

__all__ = ["FORMATS", "Corpus", "Tokenizer", "as_corpus", "read_corpus", "tokenize"]
