-- Which failures should have been rated, and were not?
CREATE OR REPLACE VIEW unrated_failures AS
SELECT * FROM calls WHERE internal.is_unrated_failure(outcome, rateable, score);
