"""The TileLang Cookbook: its site, its examples and its tools."""
