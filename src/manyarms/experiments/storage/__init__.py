"""Folders of results, and telling whether a folder belongs to the study at hand."""
