from .corpus import Corpus as Corpus
from .corpus import read_corpus as read_corpus
from .corpus import tokenize as tokenize
from .results import Fit as Fit
from .results import load as load
