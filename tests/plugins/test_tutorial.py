"""The tutorial shows the code of its example file, and that file works."""

import re
import subprocess
import sys
from pathlib import Path

from manyarms.checks import Rule

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = DOCS / "examples" / "my_file.py"
PAGE = (DOCS / "tutorial.md").read_text()


def test_the_page_adds_up_to_the_file():
    shown = "".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))
    assert shown.split() == EXAMPLE.read_text().partition("\n")[2].split()


def test_the_page_lists_every_rule():
    assert [rule for rule in Rule if f"| {rule} |" not in PAGE] == []


def test_the_file_passes_its_checks_and_prints_a_comparison():
    ran = subprocess.run([sys.executable, EXAMPLE], capture_output=True, text=True)
    assert "Forgetful" in ran.stdout, ran.stderr
