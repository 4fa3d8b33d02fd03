"""What is usual in a table, and the named checks that find cells which are not."""
