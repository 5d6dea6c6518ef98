from loopwright.ecosystems import is_manifest


def test_which_files_name_dependencies():
    manifests = ["requirements/tests.txt", "a/requirements-dev.in", "pnpm-lock.yaml", "a/uv.lock", "pom.xml"]
    others = ["requirements/views.py", "docs/requirements/index.md", "src/file-lock.js", "notes.txt"]
    assert list(filter(is_manifest, [*manifests, *others])) == manifests
