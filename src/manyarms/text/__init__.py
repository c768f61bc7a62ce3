"""Tables for the terminal, and files written safely."""
