"""The numbers that Kim, Chung and Oh (2012) print in their text and tables."""

K = 50  # of Table 2 and Figure 3

# Table 1: documents, words, tokens.
SIZES = {
    "20NG": (2000, 3608, 155_622),
    "NIPS": (1740, 2613, 104_069),
    "SigGraph": (783, 2808, 54_804),
}

# Table 2: freq, df, and whether the word is informative.
WORDS = {
    "20NG": {
        "subject": (1855, 1715, False),
        "re": (970, 915, False),
        "windows": (918, 356, True),
        "writes": (822, 653, False),
        "file": (766, 206, True),
        "article": (686, 537, False),
        "don't": (597, 394, False),
        "scsi": (592, 89, True),
        "program": (582, 241, False),
        "drive": (569, 199, True),
    },
    "NIPS": {
        "the": (6764, 1524, False),
        "of": (4849, 1486, False),
        "speech": (124, 71, True),
        "localization": (19, 11, True),
        "is": (1791, 1042, False),
        "learning": (647, 397, False),
        "recurrent": (77, 58, True),
        "hidden": (132, 106, True),
        "feature": (66, 53, False),
        "can": (493, 396, False),
    },
}

# Table 3: held-out log-likelihood a token, by corpus and model, and then by K.
LIKELIHOOD = {
    key: dict(zip((25, 50, 75, 100), row, strict=True))
    for key, row in {
        ("20NG", "printed"): (-7.04, -6.94, -6.88, -6.84),
        ("20NG", "asymLDA"): (-7.00, -6.87, -6.82, -6.78),
        ("20NG", "symLDA"): (-7.35, -7.37, -7.35, -7.36),
        ("SigGraph", "printed"): (-7.11, -7.09, -7.07, -7.06),
        ("SigGraph", "asymLDA"): (-7.04, -7.02, -7.00, -6.99),
        ("SigGraph", "symLDA"): (-7.21, -7.25, -7.25, -7.27),
        ("NIPS", "printed"): (-6.28, -6.28, -6.28, -6.28),
        ("NIPS", "asymLDA"): (-6.25, -6.25, -6.25, -6.25),
        ("NIPS", "symLDA"): (-6.34, -6.43, -6.40, -6.43),
        ("NIPS", "stopword"): (-6.32, -6.34, -6.34, -6.35),
    }.items()
}

# Table 4: the mean symmetric KL divergence of matched topics, likewise.
DIVERGENCE = {
    ("20NG", "printed"): {50: 3.12, 100: 3.68},
    ("20NG", "asymLDA"): {50: 3.68, 100: 4.40},
    ("20NG", "symLDA"): {50: 2.74, 100: 3.00},
    ("NIPS", "printed"): {50: 2.49, 100: 2.48},
    ("NIPS", "asymLDA"): {50: 5.96, 100: 7.38},
    ("NIPS", "symLDA"): {50: 2.21, 100: 2.20},
    ("SigGraph", "printed"): {50: 3.22, 100: 3.21},
    ("SigGraph", "asymLDA"): {50: 4.45, 100: 5.77},
    ("SigGraph", "symLDA"): {50: 2.68, 100: 2.69},
}

# From the text of section 5.
BACKGROUND_SHARE = {"20NG": 0.38, "NIPS": 0.86, "SigGraph": 0.70}
JACCARD = {"20NG": 0.83, "NIPS": 0.96, "SigGraph": 0.93}
STOP_WORDS, STOP_WORDS_OUT = 284, 0.91  # in NIPS
CTF_IDF = {"SigGraph": (2.26, 1.27)}  # the means of informative and background words
