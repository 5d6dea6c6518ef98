"""The images that people have uploaded to an issue or a pull request."""

import html
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import HTTPError

from loopwright.forge.github.api import Api, nodes_of

MOST_BYTES = 2_000_000
_NEEDS = "issues: read, pull-requests: read"
_HTML = "bodyHTML comments(last: 100) { nodes { bodyHTML } }"
_PAGE = f"""
query($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{
    maybeItem: issueOrPullRequest(number: $number) {{
      ... on Issue {{ {_HTML} }}
      ... on PullRequest {{ {_HTML} }}
    }}
  }}
}}"""
_IMAGE_HOSTS = ("private-user-images.githubusercontent.com", "user-images.githubusercontent.com")
_SOURCE = re.compile(r"""<img\b[^>]*?\ssrc="([^"]+)\"""")


def download(api: Api, numbers: Sequence[int], addresses: Sequence[str]) -> dict[str, bytes]:
    """Each address's image, if GitHub hosts it and it is not too large.

    The address in the Markdown needs a browser's session. The rendered page has a signed one, which lasts
    five minutes and needs no token.
    """
    wanted, images = {_file_name(address): address for address in addresses}, {}
    for number in numbers:
        if not wanted:
            break
        item = api.graphql(_PAGE, _NEEDS, number=number)["repository"]["maybeItem"]
        pages = [item["bodyHTML"], *(each["bodyHTML"] for each in nodes_of(item["comments"]))] if item else []
        for signed in (html.unescape(source) for page in pages for source in _SOURCE.findall(page)):
            name = next((name for name in wanted if name and name in urlsplit(signed).path), None)
            if name and _is_githubs(api, signed) and (content := _fetch(signed)):
                images[wanted.pop(name)] = content
    return images


def _file_name(address: str) -> str:
    return urlsplit(address).path.rpartition("/")[2]


def _is_githubs(api: Api, address: str) -> bool:
    """Enterprise Server keeps uploads on its own host."""
    parts, own = urlsplit(address), urlsplit(api.url)
    if (parts.scheme, parts.netloc) == (own.scheme, own.netloc):
        return parts.path.startswith("/storage/")
    return parts.scheme == "https" and parts.netloc in _IMAGE_HOSTS


def _fetch(address: str) -> bytes | None:
    try:
        with requests.get(address, stream=True, timeout=20, allow_redirects=False) as answer:
            content = answer.raw.read(MOST_BYTES + 1, decode_content=True)
    except (OSError, HTTPError):
        return None
    return content if answer.status_code == requests.codes.ok and len(content) <= MOST_BYTES else None
