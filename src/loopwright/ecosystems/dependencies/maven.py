"""pom.xml. Plugins run during set-up, so only the versions of those that the base has are taken."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml.ElementTree import fromstring

from loopwright.ecosystems.dependencies.declared import Declared, DirectDependency, FileFormat

_LISTS = ("dependencies", "dependencyManagement")
_VERSION = re.compile(r"[0-9][\w.+-]*")
_STATED_VERSION = re.compile(r"(?:[\w.+-]|\$\{[\w.-]+\})+")
"""A plugin's settings may put a version into a command."""


def _parse(text: str) -> Element:
    root: Element = fromstring(text.lstrip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _versions(root: Element) -> dict[str, str]:
    """The properties that hold a version. Others can hold a command."""
    properties = {each.tag: _text(each, ".") for each in root.iterfind("properties/*")}
    return {name: value for name, value in properties.items() if _VERSION.fullmatch(value)}


def _versioned(root: Element) -> Iterator[tuple[tuple[str, str], Element]]:
    """The parent and each plugin, where they state a version."""
    for element in (*root.iterfind("parent"), *root.iter("plugin")):
        if element.find("version") is not None:
            yield (_text(element, "groupId"), _text(element, "artifactId")), element


def _read(text: str) -> Declared:
    root, declared = _parse(text), Declared()
    versions = _versions(root)
    declared.rest = {f"{name} {version}" for name, version in versions.items()}
    for element in (*root.iter("dependency"), *(element for _, element in _versioned(root))):
        spec = " ".join(word for part in element.itertext() for word in part.split())
        if element.tag != "dependency":
            spec = _text(element, "version")
        spec = re.sub(r"\$\{(.*?)\}", lambda found: versions.get(found[1], found[0]), spec)
        declared.direct.add(DirectDependency(_name(element), spec))
    places = (".//repositories/*/url", ".//pluginRepositories/*/url", ".//systemPath")
    declared.sources = {_text(each, ".").rstrip("/") for place in places for each in root.iterfind(place)}
    declared.sources |= set(_never_taken(root))
    return declared


def _name(element: Element) -> str:
    return ":".join(filter(None, (_text(element, "groupId"), _text(element, "artifactId"))))


def _never_taken(root: Element) -> Iterator[str]:
    """What only the base can install. Without it, a build with no network would fail."""
    yield from (f"the {element.tag} {_name(element)}" for _, element in _versioned(root))
    for place in ("build//dependency", "profiles//dependency", "build/extensions/extension"):
        for each in root.iterfind(place):
            yield f"{_name(each)} {_text(each, 'version')} under <{place.partition('/')[0]}>"


def _merge(old: str, new: str) -> str:
    root, wanted = _parse(old), _parse(new)
    for name in _LISTS:
        root[:] = [*(each for each in root if each.tag != name), *wanted.iterfind(name)]
    known = {each.tag: each for each in root.iterfind("properties/*")}
    for name, version in _versions(wanted).items():
        if name in _versions(root):
            known[name].text = version
        elif name not in known and (f"<version>${{{name}}}" in new or "version" in name.lower()):
            properties = root.find("properties")
            SubElement(
                SubElement(root, "properties") if properties is None else properties, name
            ).text = version
    newer = {key: _text(element, "version") for key, element in _versioned(wanted)}
    for key, element in _versioned(root):
        for stated in element.iterfind("version"):
            _restate(stated, newer.get(key, ""))
    # A module must agree with its parent.
    for stated in root.iterfind("version"):
        _restate(stated, _text(wanted, "version"))
    root.set("xmlns", "http://maven.apache.org/POM/4.0.0")
    return tostring(root, "unicode") + "\n"


def _restate(stated: Element, version: str) -> None:
    if _STATED_VERSION.fullmatch(version):
        stated.text = version


FORMATS = (FileFormat(("**/pom.xml",), _read, _merge),)
