"""`harnez advise`: each project's advice, what covers it already, and making it permanent."""
