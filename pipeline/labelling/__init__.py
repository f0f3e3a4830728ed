"""Which labels are likely wrong, and which documents to label next."""
