"""The part of chapter 22's attention that only Hopper runs."""
