"""Exports what is stored about one person: `sections` says what, and `document` reads it."""
