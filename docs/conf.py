"""Builds the manual, with its API reference: `sphinx-build -W docs site`."""

project = "manyarms"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["examples"]
html_theme = "alabaster"

default_role = "code"  # docstrings write `name`, as Markdown does
myst_heading_anchors = 3
napoleon_use_ivar = True
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_inherit_docstrings = False
autodoc_typehints = "none"
suppress_warnings = ["myst.xref_missing"]  # links to files and folders, which the tests check
