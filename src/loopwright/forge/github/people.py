"""Who someone is, and whether they have write permission."""

from collections.abc import Callable
from functools import cache
from urllib.parse import quote

from loopwright.forge.github.api import Api, ApiError, Json


def login(actor: Json | None) -> str:
    return str(actor["login"]) if actor else "ghost"


def is_bot(actor: Json | None) -> bool:
    """Whether the actor is a bot. In GraphQL a bot's login has no `[bot]`."""
    return actor is not None and (actor["__typename"] == "Bot" or actor["login"].endswith(("-bot", "[bot]")))


def has_write_permission(api: Api, user: str) -> bool:
    """Ask GitHub for the user's rights. `author_association` tells only a relationship."""
    try:
        answer = api.rest("GET", f"collaborators/{quote(user, safe='')}/permission", "metadata: read")
    except ApiError as refusal:
        if refusal.status == 404:
            return False
        raise
    return answer["permission"] in ("admin", "write")


def writers(api: Api) -> Callable[[Json | None], bool]:
    """Tells whether an actor is a user with write permission, and asks GitHub once for each."""
    may_write = cache(lambda user: has_write_permission(api, user))
    return lambda actor: actor is not None and actor["__typename"] == "User" and may_write(login(actor))


def is_human_writer(is_writer: Callable[[Json | None], bool], actor: Json | None) -> bool:
    """Whether the actor is a person with write permission. A bot could start work that it then answers."""
    return not is_bot(actor) and is_writer(actor)
