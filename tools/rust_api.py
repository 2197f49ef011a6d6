"""Prints each public declaration of the crate on a line, from the pages of `cargo doc`: `rust_api.py FOLDER`."""

import html
import re
import sys
from pathlib import Path

DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>|<h[34] class="code-header">(.*?)</h[34]>', re.DOTALL)
# Of the traits that the compiler implements, these are the ones that programs come to rely on.
AUTOMATIC = re.compile(r"impl(<.*?>)? (Send|Sync) for ")


def declarations(markup: str) -> list[str]:
    lines = []
    for item, member in DECLARATION.findall(markup):
        text = html.unescape(re.sub(r"<summary.*?</summary>|<.*?>|ⓘ", "", item or member))
        # A line for each field, so that adding one changes no other line.
        lines += text.splitlines() if "pub struct" in text or "pub enum" in text else [text]
    return [" ".join(line.split()) for line in lines if line != "}"]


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
        for line in dict.fromkeys(line.rstrip(",") for line in lines):
            print(f"{path}: {line}")


if __name__ == "__main__":
    main()
