"""Typed machine operations in nested blocks, and their way to LLVM's text. No Python in sight."""
