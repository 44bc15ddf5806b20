"""Reads built pages without a browser."""

from functools import cache
from html.parser import HTMLParser
from pathlib import Path

SITE = Path(__file__).parents[2] / "site"
SUB_PATH = "some-path"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.ids, self.links, self.loads, self.article_links = set(), [], [], []
        self.text = ""  # of the article
        self._in_article = False
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self._in_article |= tag == "article"
        self.ids.add(attributes.get("id"))
        if target := attributes.get("href") or attributes.get("src"):
            is_link = tag == "a" or attributes.get("rel") in ("canonical", "prev", "next")
            (self.links if is_link else self.loads).append(target)
            if self._in_article:
                self.article_links.append(target)

    def handle_endtag(self, tag):
        self._in_article &= tag != "article"

    def handle_data(self, data):
        if self._in_article:
            self.text += data


@cache
def read(path):
    return Page((path / "index.html" if path.is_dir() else path).read_text("utf-8"))
