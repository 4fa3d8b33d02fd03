"""What the window knows, and the jobs that work it out."""
