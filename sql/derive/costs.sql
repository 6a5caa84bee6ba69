-- Split the tokens of each model request evenly among the calls that it made, and price them.

CREATE OR REPLACE TEMP TABLE costs AS
WITH requests AS (
    SELECT
        id,
        model,
        make_timestamp(began)::DATE AS day,
        count(*) OVER request AS call_count,
        row_number() OVER (request ORDER BY began, id) AS position,
        coalesce(max(input_tokens) OVER request, 0)::BIGINT AS input,
        coalesce(max(cache_read_tokens) OVER request, 0) AS cache_read,
        coalesce(max(cache_write_tokens) OVER request, 0) AS cache_write,
        coalesce(max(output_tokens) OVER request, 0) AS output
    FROM merged WHERE request IS NOT NULL
    WINDOW request AS (PARTITION BY own_session, merged.request)
)
SELECT
    id,
    (input + cache_read + cache_write + output + call_count - position) // call_count AS tokens,
    (
        input * input_usd + cache_read * cache_read_usd + cache_write * cache_write_usd
        + output * output_usd
    ) / 1e6 / call_count AS cost_usd
FROM requests LEFT JOIN internal.prices
    ON prices.model = requests.model AND day >= first_day AND day < end_day
    AND input + cache_read + cache_write > above AND input + cache_read + cache_write <= up_to
WHERE input + cache_read + cache_write + output > 0;
