"""The study that reproduces Kim, Chung and Oh (2012). See `command` for its three steps."""

from validation.paper.command import main

__all__ = ["main"]
