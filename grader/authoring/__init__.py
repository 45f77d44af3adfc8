"""Writing exercises: drafts, an instructor's own data, vetting, previews and practice."""
