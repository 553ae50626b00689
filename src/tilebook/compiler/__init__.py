"""Load a kernel, lower it, and keep every stage. The only package that imports TileLang."""
