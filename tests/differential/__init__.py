"""Sends the same seeded random commands to Cardis and a peer, and compares replies and data."""
