"""Recordings of motor commands and their effects, read from bags and CSV files."""
