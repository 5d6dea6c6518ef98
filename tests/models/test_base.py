import pytest

from tests.builders import queued


def test_replace_copies_and_refuses_an_unknown_field():
    record = queued()
    assert (record.replace(patch_kept=True).patch_kept, record.patch_kept) == (True, False)
    with pytest.raises(TypeError, match="TaskRecord has no field patch_kpet"):
        record.replace(patch_kpet=True)
