"""What Isoscope writes: exports, projects and reports."""
