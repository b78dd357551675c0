"""What the clients saw. Every process appends to one file, so a process that is killed takes nothing with it."""
import collections
import json
import os
from pathlib import Path
from typing import Any


class Journal:
    def __init__(self, path: Path) -> None:
        self.fd = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)

    def note(self, kind: str, *facts: object) -> None:
        # The first newline ends any line that a kill has cut short.
        os.write(self.fd, f"\n{json.dumps([kind, facts])}".encode())


def read_journal(path: Path) -> dict[str, list[Any]]:
    """The facts of each note, by kind."""
    notes = collections.defaultdict(list)
    for line in path.read_text().splitlines():
        if line.endswith("]]"):
            kind, facts = json.loads(line)
            notes[kind].append(facts)
    return notes
