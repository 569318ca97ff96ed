"""Our own .npz files: a study's policy, or one from ``pool``."""

import zipfile
from contextlib import suppress
from pathlib import Path

from sourcepick.core.errors import InputError
from sourcepick.core.policy import Policy
from sourcepick.files.archive import HEADER, read_archive
from sourcepick.policies.formats.format import Format


class ArchiveFormat(Format):
    def claims(self, path: Path) -> bool:
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return f"{HEADER}.npy" in archive.namelist()
        return False

    def read(self, path: Path) -> Policy:
        header, arrays = read_archive(path)
        if header.get("kind") == "agent":
            from sourcepick.policies.stored import StoredPolicy  # loads Gymnasium

            policy = StoredPolicy.from_header(header, arrays)
            policy.check()
            return policy
        if header.get("kind") != "pooled":
            raise InputError(f"{path} holds no kind of policy that this version of sourcepick knows.")
        from sourcepick.pooling.policy import restore_policy  # loads what only such a policy needs

        return restore_policy(header, arrays)  # type: ignore[return-value]


def is_pooled(path: Path) -> bool:
    with suppress(InputError):
        return (
            ArchiveFormat().claims(path) and read_archive(path, header_only=True)[0].get("kind") == "pooled"
        )
    return False
