"""Seeded projects and edits in each parsed language, on which selection is compared with what really fails."""
