"""What to change so that recurring failures stop. No model is involved."""
