"""Downloads, and users' files read into rows and written back."""
