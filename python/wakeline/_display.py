"""Results as a notebook shows them. Every name from a trace stays text."""

import html

from . import _native

ROWS = 30


def plain(text: str) -> str:
    """With its control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def escaped(text: str) -> str:
    return html.escape(plain(text))


def remarks(warnings: list[str], notes: list[str]) -> list[str]:
    return [f"warning: {text}" for text in warnings] + [f"note: {text}" for text in notes]


def size(rows: int) -> str:
    shown = f", of which {ROWS} are shown" if rows > ROWS else ""
    return f"{rows:,} {'row' if rows == 1 else 'rows'}{shown}"


def table_text(title: str, table: _native.Table, footer: list[str]) -> str:
    lines = [plain(title), table.render("column:nofmt", ROWS).rstrip("\n"), *map(plain, footer)]
    return "\n".join(filter(None, lines))


def block(body: str, footer: list[str]) -> str:
    lines = "".join(f"<div><small>{escaped(line)}</small></div>" for line in footer)
    # Or else Jupyter would typeset what lies between two dollar signs of a name.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}{lines}</div>'


def table_html(title: str, table: _native.Table, footer: list[str]) -> str:
    return block(f"<div><b>{escaped(title)}</b></div>{table.render('htable', ROWS)}", footer)
