"""Note-taking strategies. But for those in `SHARED`, each module here is one, named as its file is."""

from memory.contract import NotesRefusal, Options, Strategy, Waking
from memory.services import Services

SHARED = ("contract", "observer", "services")

__all__ = ["NotesRefusal", "Options", "Services", "Strategy", "Waking"]
