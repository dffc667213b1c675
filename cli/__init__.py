"""The `repro` command: one thin module for each subcommand."""
