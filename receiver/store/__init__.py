"""Every query, one file per noun."""
