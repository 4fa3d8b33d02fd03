"""What is usual in a table: tails, levels, dates, arithmetic and peers."""
