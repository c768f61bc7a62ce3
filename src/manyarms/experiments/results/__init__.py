"""What a study found: outcomes, comparisons, sweeps and their exports."""
