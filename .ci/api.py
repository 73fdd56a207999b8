"""Prints the facade's public API from its rendered documentation, one declaration a line.

The facade only re-exports, and rustdoc's pages are the one place where those items are inlined.
Update the snapshot with: cargo doc -p shapevote --all-features --no-deps
and then: python3 .ci/api.py target/doc/shapevote > crates/shapevote/api.txt
"""

import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

DECLARATION = re.compile(
    r'<pre class="rust item-decl">(.*?)</pre>|<h([34]) class="code-header">(.*?)</h[34]>', re.DOTALL
)
TOGGLE = re.compile(r"<summary.*?</summary>", re.DOTALL)
AUTO_TRAIT = re.compile(r"impl(<.*?>)? !?(Freeze|Unpin|UnsafeUnpin|UnwindSafe|RefUnwindSafe) for")


def text(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", TOGGLE.sub("", markup))).split())


def declarations(page: str) -> Iterator[str]:
    """The item, its own methods, and the traits that it implements."""
    for item, level, header in DECLARATION.findall(page.split('id="blanket-implementations"')[0]):
        line = text(item or header)
        is_trait_method = level == "4" and not line.startswith("pub ")
        if not is_trait_method and not AUTO_TRAIT.match(line):
            yield line


def main() -> None:
    root = Path(sys.argv[1])
    for page in sorted(root.rglob("*.*.html")):
        path = "::".join([*page.relative_to(root).parts[:-1], page.name.split(".")[1]])
        for line in sorted(set(declarations(page.read_text(encoding="utf-8")))):
            print(f"{path}: {line}")


if __name__ == "__main__":
    main()
