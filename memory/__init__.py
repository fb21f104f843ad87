"""Note-taking strategies. Each other module here is one strategy, named as its file is."""

from memory.contract import NotesRefusal, Options, Strategy, Waking

__all__ = ["NotesRefusal", "Options", "Strategy", "Waking"]
