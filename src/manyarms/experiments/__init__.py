"""Replications, their statistics, and studies."""
