"""Why a row is unusual: each column's part in it, and a sentence in the file's own terms."""
