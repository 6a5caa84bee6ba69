"""From counts to answers: reports, recall, the dashboard and export."""
