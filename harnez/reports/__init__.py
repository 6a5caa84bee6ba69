"""Every query and filter behind the reports."""
