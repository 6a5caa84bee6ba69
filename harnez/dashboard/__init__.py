"""The local dashboard: pages rendered on the server, with charts drawn by Plotly."""
