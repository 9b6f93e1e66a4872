"""What a text holds besides its words: tags, entities, links and addresses."""

import html
import re

_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,32};)")  # some exports escape their text twice
# A tag has no bare words in it, so "a <b and c> d" is prose.
_TAG = re.compile(
    r"<(?:!--(?:(?!<!--).)*?-->"
    r"|(script|style)\b(?:(?!<\1).)*?</\1>"
    r"|(?:!doctype|\?xml)[^<>]*+>"
    r"|/?[a-z][\w:-]*+(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>)",
    re.IGNORECASE | re.DOTALL,
)
_BLOCK = re.compile(r"</?(?:p|br|div|h\d|li|tr|title)\b", re.IGNORECASE)
_LINK = re.compile(
    r"(?<![^\W_])(?:[a-z]++://|www\.|mailto:)\S*[^\W_]"
    r"|(?<![\w.-])(?:[\w-]++\.)++[a-z]{2,3}/[^\W_]\S*"
    r"|(?<![\w.+%-])[_.+%-]*+[\w.+%-]++@[\w-]++(?:\.[^\W_][\w-]*+)+",
    re.IGNORECASE,
)


def without_tags(text: str) -> str:
    """Return a text with its HTML entities decoded, and white space for each tag."""
    if "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape(f"&{match[1]}"), text)
    return _TAG.sub(_gap, text) if "<" in text else text


def _gap(tag: re.Match[str]) -> str:
    return "\n" if _BLOCK.match(tag[0]) else " "


def without_links(text: str) -> str:
    """Return a text with a space for each link and each e-mail address."""
    if "/" in text or "@" in text or "www." in text.lower():
        return _LINK.sub(" ", text)
    return text
