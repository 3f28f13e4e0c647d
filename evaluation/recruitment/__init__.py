"""Recruiting and paying judges. Pages only record what is wanted; `reconciling` alone makes a service do it."""
