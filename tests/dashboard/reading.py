"""Ask for the dashboard's pages and read their HTML, without a browser."""

import re
from html import unescape

TOKEN = "letmein"


def get(client, path, **query):
    return client.get(path, params={**query, "token": TOKEN})


def text_of(answer):
    assert answer.status_code == 200
    return " ".join(unescape(re.sub(r"<[^>]*>", "", answer.text.replace("<t", " <t"))).split())


def found(client, link):
    return int(re.search(r'id="found"[^>]*>([\d,]+)', client.get(link).text)[1].replace(",", ""))
