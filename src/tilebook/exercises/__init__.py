"""The exercises' checker. Importing it needs neither torch nor TileLang."""

from tilebook.exercises.exercise import Cases, Exercise

__all__ = ["Cases", "Exercise"]
