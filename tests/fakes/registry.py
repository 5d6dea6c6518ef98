"""A package registry on loopback, for npm, pip, Go and Cargo."""

import base64
import gzip
import hashlib
import io
import json
import tarfile
import zipfile
from contextlib import contextmanager
from types import SimpleNamespace

from tests.fakes.loopback import QuietHandler, serving

FUNCTIONS = {"1.0.0": "hello", "2.0.0": "greet"}
"""The one function of each version of the packages, `words` and `other`."""


def _tar(files):
    written = io.BytesIO()
    with tarfile.open(fileobj=written, mode="w") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return gzip.compress(written.getvalue(), mtime=0)


def _zip(files):
    written = io.BytesIO()
    with zipfile.ZipFile(written, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return written.getvalue()


def _npm(url, name):
    pages, versions = {}, {}
    for version, function in FUNCTIONS.items():
        about, path = {"name": name, "version": version}, f"/npm/{name}/-/{name}-{version}.tgz"
        code = f"exports.{function} = () => 'hi';"
        pages[path] = _tar({"package/package.json": json.dumps(about), "package/index.js": code})
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(pages[path]).digest()).decode()
        versions[version] = about | {"dist": {"tarball": url + path, "integrity": integrity}}
    listing = {"name": name, "dist-tags": {"latest": "2.0.0"}, "versions": versions}
    return pages | {f"/npm/{name}": json.dumps(listing).encode()}


def _pip(name):
    pages = {}
    for version, function in FUNCTIONS.items():
        info = f"{name}-{version}.dist-info"
        pages[f"/files/{name}-{version}-py3-none-any.whl"] = _zip(
            {
                f"{name}.py": f"def {function}():\n    return 'hi'\n",
                f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
                f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
                f"{info}/RECORD": "",
            }
        )
    links = "".join(f'<a href="{path}">{path}</a>' for path in pages)
    return pages | {f"/simple/{name}/": f"<!DOCTYPE html>{links}".encode()}


def _go(name):
    module = f"example.test/{name}"
    manifest, folder = f"module {module}\n", f"/go/{module}/@v"
    files = {"go.mod": manifest, "a.go": f'package {name}\n\nfunc Hello() string {{ return "hi" }}\n'}
    return {
        f"{folder}/list": b"v1.0.0\n",
        f"{folder}/v1.0.0.info": b'{"Version": "v1.0.0"}',
        f"{folder}/v1.0.0.mod": manifest.encode(),
        f"{folder}/v1.0.0.zip": _zip({f"{module}@v1.0.0/{path}": text for path, text in files.items()}),
    }


def _cargo(url, name):
    files = {
        "Cargo.toml": f'[package]\nname = "{name}"\nversion = "1.0.0"\n',
        "src/lib.rs": "pub fn hello() {}\n",
    }
    crate = _tar({f"{name}-1.0.0/{path}": text for path, text in files.items()})
    entry = {"name": name, "vers": "1.0.0", "deps": [], "features": {}, "yanked": False}
    entry["cksum"] = hashlib.sha256(crate).hexdigest()
    return {
        "/cargo/config.json": json.dumps({"dl": f"{url}/crates"}).encode(),
        f"/cargo/{name[:2]}/{name[2:4]}/{name}": json.dumps(entry).encode(),
        f"/crates/{name}/1.0.0/download": crate,
    }


@contextmanager
def fake_registry():
    """Yields its `url`, and the `requests` that it has had, as paths."""
    pages, requests = {}, []

    class Handler(QuietHandler):
        def do_GET(self):
            requests.append(self.path)
            kind = {"Content-Type": "text/html" if self.path.startswith("/simple") else "application/json"}
            self.answer(200 if self.path in pages else 404, pages.get(self.path, b"{}"), kind)

    with serving(Handler) as url:
        for name in ("words", "other"):
            pages |= _npm(url, name) | _pip(name) | _go(name) | _cargo(url, name)
        yield SimpleNamespace(url=url, requests=requests)
