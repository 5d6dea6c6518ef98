import jsonschema
import pytest

from loopwright.models.config import Config
from loopwright.models.validation import schema_of
from tests.generated import ROOT, SCHEMAS, generated, key_tables


def test_generated_files_follow_the_models():
    files = generated()
    stale = [path for path, text in files.items() if (ROOT / path).read_text(encoding="utf-8") != text]
    assert not stale, f"{stale} differ from the models: run `make generate`"
    assert {f"schemas/{path.name}" for path in (ROOT / "schemas").iterdir()} <= files.keys()


@pytest.mark.parametrize("name", ["loop", "gate"])
def test_the_editors_schemas_are_valid_and_describe_each_key(name):
    schema = schema_of(SCHEMAS[name])
    jsonschema.Draft202012Validator.check_schema(schema)
    for model in (schema, *schema.get("$defs", {}).values()):
        assert [key for key, field in model["properties"].items() if "description" not in field] == []


def test_the_reference_reaches_nested_keys():
    tables = key_tables(schema_of(Config))
    assert "#### `agents.designer`, `agents.maker`, `agents.checker`" in tables
    assert "#### `verify[]`" in tables
    assert "| `max_turns` | whole number, 1 to 1000 | `150` |" in tables
