"""Checks that each module uses only the public headers of modules in lower layers."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    {"base"},
    {"resp", "types", "config", "statistics"},
    {"store", "journal", "net", "rdb"},
    {"engine"},
    {"persistence", "housekeeping"},
    {"replication"},
    {"commands"},
    {"server", "dashboard", "importer"},
    {"programs"},
]
LEVEL = {module: level for level, layer in enumerate(LAYERS) for module in layer}
NAMESPACE = re.compile(r"namespace cardis::(\w+)")
INCLUDE = re.compile(r'\s*#\s*include\s*["<](cardis/)?([\w.]+)/')


def faults(path: Path, module: str, public: bool) -> Iterator[str]:
    if module not in LEVEL:
        yield f"{path}: module {module} has no layer in {Path(__file__).name}"
        return
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        if (opened := NAMESPACE.match(line)) and opened[1] in LEVEL.keys() - {module}:
            yield f"{path}:{number}: {module} declares something of {opened[1]}"
        if not (match := INCLUDE.match(line)):
            continue
        target, target_is_public = match[2], bool(match[1])
        if target == "..":
            yield f"{path}:{number}: includes by a relative path"
        elif target not in LEVEL:
            continue
        elif not target_is_public and (public or target != module):
            yield f"{path}:{number}: includes a private header of {target}"
        elif target != module and LEVEL[target] >= LEVEL[module]:
            yield f"{path}:{number}: {module} includes {target}, which is not in a lower layer"


def main() -> int:
    found: list[str] = []
    for folder, public in [(ROOT / "include/cardis", True), (ROOT / "src", False)]:
        for path in sorted([*folder.rglob("*.h"), *folder.rglob("*.cpp")]):
            found += faults(path, path.relative_to(folder).parts[0], public)
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
