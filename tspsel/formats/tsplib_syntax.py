"""The outer syntax of TSPLIB files: `KEY : value` lines and data sections, in any order."""

import re
from dataclasses import dataclass
from functools import cached_property

from tspsel.formats.files import FormatError

_KEYS = "NAME|TYPE|COMMENT|DIMENSION|EDGE_WEIGHT_TYPE|EDGE_WEIGHT_FORMAT|NODE_COORD_TYPE|DISPLAY_DATA_TYPE"
# The pattern starts with a newline, which lets the search skip quickly through long data sections.
_KEYWORD = re.compile(
    rf"\n[^\S\n]*+(?=[a-z])(?:(?P<section>[a-z_]+_SECTION|EOF)\b[^\S\n]*:?"
    rf"|(?P<key>(?:{_KEYS})\b|[a-z_]+(?=[^\S\n]*:))[^\S\n]*[:=]?(?P<value>.*))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class KeywordValue:
    """What follows a keyword, which is a key's value or a section's body, and the line on which it starts."""

    text: str
    line: int

    @property
    def word(self) -> str:
        """The value without any remark after it, as in `TSP (M. Hofmeister)`."""
        return next(iter(re.findall(r"\w+", self.text)), "").upper()

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def last_line(self) -> int:
        return self.line + self.text.rstrip().count("\n")


def split_sections(text: str) -> dict[str, KeywordValue]:
    """The values of the keys and sections, by their upper-case names. Any title above the first key is skipped."""
    text = "\n" + re.sub(r"(?m)^[ \t]*#.*", "", text) if "#" in text else "\n" + text
    matches = list(_KEYWORD.finditer(text))
    keywords: dict[str, KeywordValue] = {}
    line = position = 0
    for index, match in enumerate(matches):
        line += text.count("\n", position, match.end())
        position = match.end()
        name = (match["section"] or match["key"]).upper()
        if name == "EOF":
            if any(later["section"] and later["section"].upper() != "EOF" for later in matches[index:]):
                raise FormatError("more data follows EOF. Put each instance in a separate file.", line)
            break
        end = matches[index + 1].start() if index + 1 < len(matches) else len(text)
        value = KeywordValue(text[position:end] if match["section"] else match["value"].strip(), line)
        if name in keywords and name != "COMMENT" and keywords[name].text != value.text:
            raise FormatError(f"{name} was already given on line {keywords[name].line}. Keep one.", line)
        keywords[name] = value
    return keywords
