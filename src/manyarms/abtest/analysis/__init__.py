"""What a running test's results say."""
