"""What the tree viewer shows: one tree's shape, its cuts, and a row's path through it."""
