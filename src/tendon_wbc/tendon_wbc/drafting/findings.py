"""What a user must know of a draft: which values are guesses, and what was left out."""

from dataclasses import dataclass, field

Key = tuple[str, ...]
"""The path to a value in the YAML, such as `("drives", "elbow", "kp")`."""


@dataclass
class Findings:
    """The guessed keys, each with how it was guessed, and notes on the model."""

    guesses: dict[Key, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def guess(self, *key: str, how: str) -> None:
        """Note that the value at this key was guessed, and how."""
        self.guesses[key] = how

    def summary(self) -> list[str]:
        """Return one line for each kind of guess, with the number of joints that it concerns."""
        kinds: dict[tuple[str, str], list[str]] = {}  # The joints, by a key's name and its guess.
        for key, how in self.guesses.items():
            kinds.setdefault((key[-1], how), []).extend(key[1:-1])
        lines = []
        for (name, how), joints in sorted(kinds.items(), key=lambda kind: kind[0][0]):
            whose = ", ".join(joints) if len(joints) <= 3 else f"{len(joints)} joints"
            lines.append(f"{name} of {whose}: {how}" if joints else f"{name}: {how}")
        return lines
