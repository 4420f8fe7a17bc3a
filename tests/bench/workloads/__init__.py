"""Each module here is a suite of the same name: a table of its WORKLOADS, with persistence off.

A module that sets WITH_LOG = True gets a second table, with the log on.
"""
