"""Repeated simulated runs that compare mappings."""
