"""Names of files that every system can hold."""

import hashlib
import re

_LONGEST_NAME = 255  # bytes, on most disks
# Windows forbids these signs, a dot or a space at the end, and the names of devices. Each sign has a wide twin.
_WIDE = str.maketrans('<>:"/\\|?*', "＜＞：＂／＼｜？＊")
_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\s*(\.|$))")


def portable_name(name: str, suffix: str = "") -> str:
    """One name, which is no path, however it was given. One that is too long for a disk is shortened."""
    name = _DEVICE.sub(r"\1_", _CONTROL.sub("_", name.translate(_WIDE)))
    if not suffix:
        name = re.sub(r"[. ]$|^$", "_", name)
    if len(f"{name}{suffix}".encode()) <= _LONGEST_NAME:
        return name + suffix
    # The digest keeps apart two names that differ only at their end.
    ending = f"-{hashlib.sha256(name.encode()).hexdigest()[:8]}{suffix}"
    return name.encode()[: _LONGEST_NAME - len(ending)].decode(errors="ignore") + ending
