"""Prints a public header in the form that Doxygen reads.

The headers keep /** */ for what troupe-gen turns into tooltips, and use plain comments for the rest. Doxygen must read
both kinds, and cannot parse the markers."""

import re
import sys
from pathlib import Path

TOKENS = re.compile(r"""
    (?P<directive> ^\#(?:.*\\\n)*.* )
  | (?P<body> (?<=\)\ )\{\n(?s:.*?)^\} )
  | /\*\*?\ (?P<comment> (?s:.*?) )\*/
  | \b(?P<marker> T(?:MODULE|ENUM|STRUCT|CLASS|DELEGATE|FUNCTION|PROPERTY|PARAM|META|ARRAY|MAP|SET|REF|SUBCLASS) )
    \( (?P<arguments> (?:[^()]|\((?:[^()]|\([^()]*\))*\))* ) \)
""", re.MULTILINE | re.VERBOSE)
TYPE_MARKERS = ("TARRAY", "TMAP", "TSET", "TREF", "TSUBCLASS")
SHOWN_MARKERS = ("TCLASS", "TDELEGATE", "TFUNCTION", "TPROPERTY")


def literal(comment: str) -> str:
    """Escapes what Doxygen would take for a command or a tag, except in code, which it leaves alone."""
    return re.sub(r"(^ \*     .*|`[^`]*`)|([<>@\\#%&])", lambda found: found[1] or "\\" + found[2], comment, flags=re.M)


def convert_comment(found: re.Match[str]) -> str:
    text = literal(found["comment"])
    before, after = found.string[:found.start()], found.string[found.end():]
    if not before:
        return f"/** \\file\n * {text}*/"
    if before.rpartition("\n")[2].strip():
        return f"/**< {text}*/"
    if after.startswith("\n\n"):  # It stands alone, so it is about all that follows.
        return f"/** \\name\n * {text}*/\n/** @{{ */"
    return f"/** {text}*/"


def convert(found: re.Match[str]) -> str:
    if found["comment"]:
        return convert_comment(found)
    if found["marker"] in TYPE_MARKERS:
        return f"{found['marker']}<{found['arguments']}>"
    if found["marker"] in SHOWN_MARKERS and found["arguments"]:
        return f"/** \\par Specifiers\n`{found['arguments']}` */"
    return "" if found["marker"] else found[0]


def close_groups(header: str) -> str:
    first, *groups = header.split("/** \\name\n")
    return first + "".join(f"/** \\name\n{group}\n/** @}} */\n" for group in groups)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    source = path.read_text()
    if path.name.endswith(".generated.h"):
        source = re.sub(r"/\*.*?\*/", "", source, flags=re.DOTALL)
    print(close_groups(TOKENS.sub(convert, source)))
