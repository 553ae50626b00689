"""Run the examples, and keep what they print in `docs/recorded/`."""
