"""What a policy has learned, as JSON values. Reading them back imports and runs nothing."""
