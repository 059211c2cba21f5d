"""Every combination of checks, recovery, relocatable code and direct launches."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

PLAIN = "plain"

_CHECKS = ("bounds", "uninit", "race", "sync")


class Variant(NamedTuple):
    checks: tuple[str, ...]
    recovers: bool
    is_relocatable: bool
    is_direct: bool

    @property
    def name(self) -> str:
        modes = ["recover"] * self.recovers + ["rdc"] * self.is_relocatable
        return ".".join(["+".join(self.checks), *modes, *["direct"] * self.is_direct])

    @property
    def flags(self) -> list[str]:
        checks = ",".join(f"cuda-{each}" for each in self.checks)
        return [
            f"-fsanitize={checks}",
            *[f"-fsanitize-recover={checks}"] * self.recovers,
            *["-fgpu-rdc"] * self.is_relocatable,
            f"-f{'' if self.is_direct else 'no-'}cudasan-direct-launch",
        ]

    @property
    def checks_threads(self) -> bool:
        return "race" in self.checks or "sync" in self.checks

    @property
    def is_distinct(self) -> bool:
        """Whether each of its modes changes the generated code."""
        allows_direct = not self.is_relocatable and not self.checks_threads
        can_recover = self.checks != ("sync",)
        return (allows_direct or not self.is_direct) and (can_recover or not self.recovers)


def _all_variants() -> Iterator[Variant]:
    for size in range(len(_CHECKS), 0, -1):
        for checks, *modes in product(combinations(_CHECKS, size), *[(False, True)] * 3):
            if (variant := Variant(checks, *modes)).is_distinct:
                yield variant


VARIANTS = {each.name: each for each in _all_variants()}

# These three kinds of build differ most. In each, variants with more checks come first.
_FAMILIES = [
    [name for name, v in VARIANTS.items() if not v.is_relocatable and not v.checks_threads],
    [name for name, v in VARIANTS.items() if not v.is_relocatable and v.checks_threads],
    [name for name, v in VARIANTS.items() if v.is_relocatable],
]


def variants_in_turn(program: int) -> list[str]:
    """Two of each family, half of it apart. Any 15 programs in a row use every variant."""
    return [
        family[(program + start) % len(family)]
        for family in _FAMILIES
        for start in (0, len(family) // 2)
    ]
