"""What two or more papers need. Nothing here knows a paper."""
