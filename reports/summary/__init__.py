"""The measures gathered into an answer: its rows, verdict, cautions and wording."""
