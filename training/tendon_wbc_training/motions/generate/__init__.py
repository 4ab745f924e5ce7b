"""Generates clips without any captured motion.

Slow kinds are written as a `Choreography` and balanced by `balance`. Fast kinds are written as a
`DynamicPlan` and solved by `dynamic`. `recipes` draws their parameters, and is the entry point.
"""
