"""What logs, issues and the ledger say: excerpts, duplicates and causes of failure."""
