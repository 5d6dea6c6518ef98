"""The files that are made from the typed models and the commands. `make generate` writes them."""

import inspect
import json
import re
from pathlib import Path

import click

from loopwright.cli import loopwright
from loopwright.loops.config import config_model
from loopwright.models.gate import GateFile
from loopwright.models.ledger import LedgerEntry
from loopwright.models.results import Checked, Made
from loopwright.models.state import State
from loopwright.models.validation import schema_of
from loopwright.tasks.phase import Phase
from loopwright.tasks.transitions import EDGES

ROOT = Path(__file__).parent.parent
SCHEMAS = {
    "loop": config_model(),
    "gate": GateFile,
    "state": State,
    "ledger-entry": LedgerEntry,
    "made": Made,
    "checked": Checked,
}
REFERENCE = "docs/configuration.md"
COMMANDS = "docs/commands.md"
ARCHITECTURE = "docs/architecture.md"
_DIAGRAM = re.compile(r"(?<=```mermaid\n)stateDiagram.*?(?=```)", re.DOTALL)
_USAGE = "<!-- generated: usage -->\n"
_TABLES = re.compile(r"(<!-- generated: keys of (\w+)\.yaml -->\n).*?(<!-- end -->)", re.DOTALL)
_KINDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "`true`, `false`"}


def generated():
    """Each file's path, and the text that it should have."""
    files = {
        f"schemas/{name}.schema.json": json.dumps(schema_of(document), indent=2) + "\n"
        for name, document in SCHEMAS.items()
    }
    files[REFERENCE] = _TABLES.sub(
        lambda block: block[1] + key_tables(schema_of(SCHEMAS[block[2]])) + block[3],
        (ROOT / REFERENCE).read_text(encoding="utf-8"),
    )
    files[COMMANDS] = (
        (ROOT / COMMANDS).read_text(encoding="utf-8").partition(_USAGE)[0] + _USAGE + usage_of(loopwright)
    )
    files[ARCHITECTURE] = _DIAGRAM.sub(state_diagram(), (ROOT / ARCHITECTURE).read_text(encoding="utf-8"))
    return files


def state_diagram():
    """Every transition that changes the phase."""
    lines = ["stateDiagram-v2"]
    for source in (None, *Phase):
        for target in (*Phase, None):
            names = sorted(name for *edge, name in EDGES if edge == [source, target])
            if names and source != target:
                lines.append(f"    {source or '[*]'} --> {target or '[*]'}: {', '.join(names)}")
    return "\n".join(lines) + "\n"


def usage_of(command, name="loopwright"):
    context = click.Context(command, info_name=name)
    if isinstance(command, click.Group):
        children = ((command.get_command(context, child), child) for child in command.list_commands(context))
        return "".join(usage_of(child, f"{name} {word}") for child, word in children)
    arguments = " ".join(piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]")
    records = filter(None, (option.get_help_record(context) for option in command.params))
    rows = [
        f"| `{flag}` | {meaning} |"
        for flag, meaning in ([text.replace("|", "\\|") for text in each] for each in records)
    ]
    table = "\n".join(["", "| Option | Meaning |", "|---|---|", *rows, ""]) if rows else ""
    about = inspect.cleandoc(command.help).replace("\b\n", "")
    return f"\n## `{f'{name} {arguments}'.strip()}`\n\n{about}\n{table}"


def key_tables(schema):
    """The top-level keys, then one table for each model, under all the keys that take it."""
    users = {}
    for name, key in _models(schema, "", schema.get("$defs", {})):
        users.setdefault(name, []).append(f"`{key}`")
    parts = [_table(schema)]
    for name, keys in users.items():
        model = schema["$defs"][name]
        parts += [f"#### {', '.join(keys)}", model.get("description"), _table(model)]
    return "\n" + "\n\n".join(filter(None, parts)) + "\n\n"


def _models(node, key, definitions):
    if "$ref" in node:
        name = node["$ref"].rpartition("/")[2]
        yield name, key
        node = definitions[name]
    children = [(choice, key) for choice in node.get("anyOf", [])]
    children += [(child, f"{key}.{name}".lstrip(".")) for name, child in node.get("properties", {}).items()]
    children += [(node.get("items"), f"{key}[]"), (node.get("additionalProperties"), f"{key}.NAME")]
    for child, child_key in children:
        if isinstance(child, dict):
            yield from _models(child, child_key, definitions)


def _table(model):
    rows = [("Key", "Value", "Default", "Meaning"), ("---",) * 4]
    for name, field in model["properties"].items():
        default = "required" if name in model.get("required", []) else _default(field)
        rows.append((f"`{name}`", _kind(field), default, " ".join(field.get("description", "").split())))
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)


def _default(field):
    value = field.get("default")
    if isinstance(value, dict):
        return ", ".join(f"`{name}`" for name in value) if "additionalProperties" in field else ""
    if value in (None, []):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value).removesuffix('.0')}`"


def _kind(node):
    if "anyOf" in node:
        choices = [choice for choice in node["anyOf"] if choice.get("type") != "null"]
        lists = [choice for choice in choices if choice.get("type") == "array"]
        return " or ".join(map(_kind, lists or choices))
    if "enum" in node or "const" in node:
        return ", ".join(f"`{value}`" for value in node.get("enum") or [node["const"]])
    if "$ref" in node:
        return "keys below"
    if node["type"] == "array":
        return f"list of {_kind(node['items'])}"
    if node["type"] == "object":
        names = node.get("propertyNames", {})
        return f"{_kind(names) if 'enum' in names else 'NAME'}: {_kind(node['additionalProperties'])}"
    limits = f", {node['minimum']} to {node['maximum']}" if {"minimum", "maximum"} <= node.keys() else ""
    return _KINDS[node["type"]] + limits


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).parent.mkdir(exist_ok=True)
        (ROOT / path).write_text(text, encoding="utf-8")
