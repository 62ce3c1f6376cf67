"""Code asks the traits table what an engine can do, so that a new engine needs only a row there."""

import ast
from pathlib import Path

from bodydouble.bridge.engines import TRAITS

ROOT = Path(__file__).parents[2]
NAMES = TRAITS.keys() - {"auto"}
EXEMPT = ("bridge/engines.py", "backend/training", "backend/evaluation")
EXEMPT += tuple(f"backend/{name}/" for name in NAMES)


def lines_that_test_a_name(source):
    return [
        node.lineno
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(isinstance(part, ast.Constant) and part.value in NAMES for part in ast.walk(node))
    ]


def test_no_code_tests_an_engines_name():
    assert lines_that_test_a_name('a = "dip"\nb = a in ("amdm", "cloc")') == [2]
    found = {
        name: lines
        for folder in ("backend", "blender_addon", "bridge")
        for path in (ROOT / folder).rglob("*.py")
        if not (name := path.relative_to(ROOT).as_posix()).startswith(EXEMPT)
        and (lines := lines_that_test_a_name(path.read_text(encoding="utf-8")))
    }
    assert not found
