"""What a run leaves behind: its record, model, figures and report."""
