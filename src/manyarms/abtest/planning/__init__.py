"""Which design to run, found by simulating each."""
