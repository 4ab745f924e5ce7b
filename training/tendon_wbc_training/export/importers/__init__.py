"""Reads tracking policies that other frameworks trained, and writes them as model folders."""
