"""Measures Cardis beside Redis and Valkey. Run it with scripts/bench."""
