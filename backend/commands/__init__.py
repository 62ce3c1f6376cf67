"""The `bodydouble` commands. Each imports torch only when it runs, so help comes at once."""
