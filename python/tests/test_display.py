"""How results look in a notebook and in a terminal."""

from html.parser import HTMLParser
from pathlib import Path

import wakeline


class Parsed(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.text = ""
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tags.append(tag)

    def handle_data(self, data: str) -> None:
        self.text += data


def test_names_stay_text(hostile: Path) -> None:
    job = wakeline.open(hostile)
    header = job.sql('SELECT 1 AS "<img src=x>$a$\x1b"')
    tables = job.stats("cuda_gpu_kern_sum"), job.stats(), job.events("kernel"), header
    for result in (*tables, job.stragglers()):
        markup = result._repr_html_()
        parsed = Parsed(markup)
        assert "img" not in parsed.tags and "<img src=x>$a$" in parsed.text
        assert "<img src=x>$a$" in repr(result) and "\x1b" not in markup + repr(result)
    assert "<img src=x>$a$\x1b[2J" in job.sql("SELECT name FROM kernel")["name"]


def test_a_long_table_shows_its_start_and_its_size(job: wakeline.Job) -> None:
    table = job.sql("SELECT name, NULL AS unknown FROM kernel")
    parsed = Parsed(table._repr_html_())
    assert parsed.tags.count("tr") == 31 and parsed.text.count("n/a") == 30
    assert parsed.text.startswith("sql: 560 rows, of which 30 are shown")
    assert len(repr(table).splitlines()) == 33


def test_notes_are_shown(job: wakeline.Job) -> None:
    table = job.stats("cuda_gpu_kern_sum")
    assert "graph" in table.notes[0]
    assert table.notes[0] in repr(table) and table.notes[0] in Parsed(table._repr_html_()).text
