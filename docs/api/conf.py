"""Sphinx's settings for the API reference."""

project = "vslda-ppl"
extensions = ["sphinx.ext.autodoc", "numpydoc"]
default_role = "code"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "exclude-members": "dist, rv_op, rv_type, sampling_state, get_metadata_routing, set_output",
    "inherited-members": "Distribution, Discrete, BlockedStep, TransformerMixin, BaseEstimator, "
    "ClassNamePrefixFeaturesOutMixin, tuple",  # members inherited from these are left out
}
autodoc_preserve_defaults = True
maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"
html_sidebars = {"**": ["about.html", "searchfield.html", "localtoc.html"]}

numpydoc_show_class_members = False
# Warn of a missing docstring, an unknown section, and a parameter that the function does not take.
numpydoc_validation_checks = {"GL06", "GL08", "PR02"}
# PyMC passes a distribution's parameters on to `dist`, so they are not in the class's signature.
numpydoc_validation_exclude = {r"\.(Selector|Labels|Words)$"}
