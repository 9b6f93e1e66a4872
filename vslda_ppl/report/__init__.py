"""Showing a fit to others: the HTML report, and the paper's Figure 1."""

from vslda_ppl.report.page import write_report
from vslda_ppl.report.paper_figure import plot_paper_figure

__all__ = ["plot_paper_figure", "write_report"]
