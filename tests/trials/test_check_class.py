"""A business that cannot be loaded is refused with the cause."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"standard": Preset', '"normal": Preset', 'with one named "standard"'),
        ('"easy": Preset', '"easy": dict', "presets must be a dict of Presets"),
        ('{"overbake": overbake}', "(overbake,)", "exploits must be a dict"),
        ("(bake,)", '("bake",)', "the tool 'bake' must be a function"),
        ("bake(world: Business[Shop], ", "bake(", "bake must take the world as its first argument"),
        ("\nfrom collections", "\nten\nfrom collections", "name 'ten' is not defined (mine.py, line 3)"),
    ],
)
def test_a_slip_in_the_class_is_named(daybook, bakery, old, new, named):
    Path("mine.py").write_text(Path(bakery).read_text().replace(old, new))
    assert named in daybook("check", Path("mine.py").resolve(), code=2).err
