"""Prints each public declaration of the crate on a line, from the pages of `cargo doc`: `rust_api.py FOLDER`."""

import html
import re
import sys
from pathlib import Path

DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>|<h[34] class="code-header">(.*?)</h[34]>', re.DOTALL)
# Of the traits that the compiler implements, these are the ones that programs come to rely on.
AUTOMATIC = re.compile(r"impl(<.*?>)? (Send|Sync) for ")


def declarations(markup: str) -> list[str]:
    found = (re.sub(r"<summary.*?</summary>|<.*?>", "", item or member) for item, member in DECLARATION.findall(markup))
    return [" ".join(html.unescape(text).split()) for text in found]


def main() -> None:
    folder = Path(sys.argv[1])
    for page in sorted(folder.rglob("*.*.html")):
        markup = page.read_text().split('id="blanket-implementations"')[0].split('id="implementors"')[0]
        written, _, automatic = markup.partition('id="synthetic-implementations"')
        own, _, traits = written.partition('id="trait-implementations"')
        lines = declarations(own)
        lines += [line for line in declarations(traits) if line.startswith("impl")]
        lines += [line for line in declarations(automatic) if AUTOMATIC.match(line)]
        path = "::".join([*page.relative_to(folder).parent.parts, page.name.split(".")[1]])
        for line in lines:
            print(f"{path}: {line}")


if __name__ == "__main__":
    main()
