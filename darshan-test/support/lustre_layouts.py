"""Builds values of the extended attribute lustre.lov, with the structures of Lustre's lustre_user.h."""

import struct

from harness import MIB

END_OF_FILE = (1 << 64) - 1
FLAG_STALE, FLAG_INSTANTIATED = 0x1, 0x10


def pack_plain_layout(ost_indices, stripe_size=MIB, pattern=1, pool=None, stripe_count=None):
    """Returns a lov_user_md_v1, or a lov_user_md_v3 if `pool` is given, with one object on each OST."""
    magic, pool_field = (0x0BD10BD0, b"") if pool is None else (0x0BD30BD0, struct.pack("16s", pool))
    stripe_count = len(ost_indices) if stripe_count is None else stripe_count
    header = struct.pack("<IIQQIHH", magic, pattern, 77, 88, stripe_size, stripe_count, 3)
    return header + pool_field + b"".join(struct.pack("<QQII", 1000 + ost, 0, 0, ost) for ost in ost_indices)


def pack_composite_layout(*components):
    """Returns a lov_comp_md_v1. Each component is (mirror id, flags, extent start, extent end, layout)."""
    entries, layouts, layouts_offset = b"", b"", 32 + 48 * len(components)
    for number, (mirror_id, flags, start, end, layout) in enumerate(components, 1):
        offset = layouts_offset + len(layouts)
        entries += struct.pack(
            "<IIQQIIIQI", mirror_id << 16 | number, flags, start, end, offset, len(layout), 0, 0, 0
        )
        layouts += layout
    header = struct.pack("<IIIHHH6xQ", 0x0BD60BD0, layouts_offset + len(layouts), 1, 0, len(components), 0, 0)
    return header + entries + layouts


SAMPLE_LAYOUTS = {
    "plain": pack_plain_layout([5, 2, 9], 4 * MIB),
    "overstriped": pack_plain_layout(range(2000), pattern=0x201, pool=b"flash"),
    "released": pack_plain_layout([], pattern=0x80000001, stripe_count=4),
    "foreign": struct.pack("<IIII", 0x0BD70BD0, 2, 0, 0) + b"ab",
    "progressive": pack_composite_layout(
        (1, FLAG_INSTANTIATED, 0, MIB, pack_plain_layout([], pattern=0x100)),
        (1, FLAG_INSTANTIATED, MIB, 64 * MIB, pack_plain_layout([3, 4], pool=b"fifteen-letters")),
        (1, 0, 64 * MIB, END_OF_FILE, pack_plain_layout([], stripe_count=0xFFFF)),
        (2, FLAG_INSTANTIATED | FLAG_STALE, 0, END_OF_FILE, pack_plain_layout([7])),
    ),
    "truncated": pack_plain_layout([1, 2])[:-1],
    "empty": b"",
}
