# /// script
# requires-python = "==3.13.*"  # gensim has no build for a later one
# dependencies = ["gensim>=4.4"]
# ///
"""Read topics' top words and texts as JSON, and print gensim's NPMI of each topic."""

import json
import sys

if __name__ == "__main__":
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    topics, texts = json.load(sys.stdin)
    model = CoherenceModel(
        topics=topics,
        texts=texts,
        dictionary=Dictionary(texts),
        coherence="c_npmi",
        window_size=max(map(len, texts)),
        processes=1,
    )
    print(json.dumps(model.get_coherence_per_topic()))
