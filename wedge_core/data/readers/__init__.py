"""One reader per source format. Libraries parse; readers locate the table and explain errors."""
