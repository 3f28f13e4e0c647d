"""Statistics on judgments: plain functions on frames and arrays, with no database."""
