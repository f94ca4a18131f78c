import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [".".join(each.parent.relative_to(ROOT).parts) for each in (ROOT / "forensic_l1").rglob("__init__.py")]
    assert sorted(listed) == sorted([*found, "forensic_l1.resources"])
