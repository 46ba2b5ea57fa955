from html.parser import HTMLParser

import numpy as np
import pytest

from foldwise.display import Bullets, Heading, Paragraph, Table, listing, number, to_html, to_text

HOSTILE = "<b onclick='x'>\x1b[31m$a$\n"
BLOCKS = [
    Heading(HOSTILE),
    Paragraph(HOSTILE),
    Bullets([HOSTILE]),
    Table([HOSTILE], [[HOSTILE]], HOSTILE),
]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.05, "0.05"),
        (2.67538, "2.675"),
        (2987.4, "2987"),
        (9999.7, "10,000"),
        (115230.4, "115,230"),
        (-0.0, "0"),
        (1.23456e-7, "1.235e-07"),
        (3e22, "3e+22"),
        (np.nan, "-"),
    ],
)
def test_number(value, text):
    assert number(value) == text


def test_listing():
    assert [listing(list("abcd"[:n]), 3) for n in (1, 2, 4)] == [
        "a",
        "a and b",
        "a, b, c and 1 more",
    ]


def test_numbers_align_right_and_text_left():
    table = Table(["name", "n"], [["a", 1], ["longer", 12345], ["b", None]])
    assert to_text([table]).splitlines() == [
        "name         n",
        "a            1",
        "longer  12,345",
        "b",
    ]


def test_text_cannot_drive_a_terminal():
    text = to_text(BLOCKS)
    assert "\x1b" not in text
    assert text.count(r"\x1b[31m$a$\n") == 6


def test_text_stays_text_in_html():
    tags, data = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = data.append
    parser.feed(to_html(BLOCKS))
    assert "b" not in tags
    assert "".join(data).count("<b onclick='x'>") == 6
