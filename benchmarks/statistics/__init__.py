"""Savings, screening, coverage and speed of the evaluation."""
