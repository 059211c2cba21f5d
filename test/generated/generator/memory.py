"""The objects that a kernel uses, and the record of its accesses."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple


class Space(Enum):
    GLOBAL = "global"
    MANAGED = "managed"
    SHARED = "static shared"
    DYNAMIC_SHARED = "dynamic shared"
    LOCAL = "local"
    DEVICE = "__device__"
    CONSTANT = "__constant__"


ALLOCATED = frozenset({Space.GLOBAL, Space.MANAGED})

OVERFLOW_KINDS = {
    Space.GLOBAL: "global-buffer-overflow",
    Space.MANAGED: "global-buffer-overflow",
    Space.SHARED: "shared-buffer-overflow",
    Space.DYNAMIC_SHARED: "shared-buffer-overflow",
    Space.LOCAL: "local-buffer-overflow",
    Space.DEVICE: "device-variable-overflow",
    Space.CONSTANT: "device-variable-overflow",
}


class Element(NamedTuple):
    name: str
    width: int
    has_atomics: bool = False


ELEMENTS = (
    Element("uint8_t", 1),
    Element("uint16_t", 2),
    Element("uchar3", 3),
    Element("unsigned", 4, has_atomics=True),
    Element("float", 4),
    Element("uint64_t", 8, has_atomics=True),
    Element("uint2", 8),
    Element("uint3", 12),
    Element("uint4", 16),
)


@dataclass(frozen=True, eq=False)
class Object:
    """An array. The kernel reaches it through a view: a pointer at some distance from its start."""

    view: str
    space: Space
    # For an allocation: the kernel is given the view, and never sees the start.
    viewed_by_host: bool = False


class Placement(NamedTuple):
    # Elements from the object's start to its view.
    bias: int
    # In bytes.
    size: int


class Access(NamedTuple):
    site: int
    is_write: bool
    block: int
    thread: int
    object: Object
    # These two are in bytes, from the object's view.
    begin: int
    end: int
    # These two are the Address's.
    root: int | None
    overflowed: bool
