import duckdb

from harnez.redact import REDACTED
from tests.hosts.claude_code.samples import Transcript, failure
from tests.maintenance.support import decoded, rows, traces
from tests.redact.samples import PLACED_SAMPLES, RANDOM_SAMPLES, fill

KINDS = (*PLACED_SAMPLES, *RANDOM_SAMPLES)
AT_ONCE = 12


def test_no_kind_of_secret_reaches_the_store_an_export_or_a_backup(harnez):
    harnez.track()
    transcript, secrets = Transcript(harnez).follow(), []

    def samples(kinds, route):
        filled = [fill(kind, route) for kind in kinds]
        secrets.extend(secret for _, made in filled for secret in made)
        return "\n".join(text for text, _ in filled)

    groups = [KINDS[start : start + AT_ONCE] for start in range(0, len(KINDS), AT_ONCE)]
    for kinds in groups:
        # The samples are commands too, so the shell only parses them.
        harnez.run("exec", "--", "bash", "-n", "-c", samples(kinds, "exec"))
        harnez.ok("rate", "Bash", "1", f"it said\n{samples(kinds, 'rate')}")
        payload = failure(harnez, samples(kinds, "hook"), samples(kinds, "hook error"))
        harnez.hook("claude-code", payload)
    for kind in KINDS:
        error = f"Exit code 1\n{samples([kind], 'transcript error')}"
        transcript.bash(samples([kind], "transcript"), error, is_error=True)
    harnez.ok("export", "parquet", "shared", "--include-text")
    harnez.ok("backup", "backup.duckdb")

    # Everything arrived whole, so that no secret is absent only for having been cut off.
    texts = [*rows("SELECT command, error FROM calls"), *rows("SELECT summary, '' FROM ratings")]
    assert len(texts) == 3 * len(groups) + len(KINDS)
    assert all(REDACTED in first and "[…]" not in f"{first}{second}" for first, second in texts)
    files = list((harnez.project / "shared").rglob("*.parquet"))
    with duckdb.connect() as db:
        exported = repr([db.execute("FROM read_parquet(?)", [str(f)]).fetchall() for f in files])
    assert exported.count(REDACTED) >= 6 * len(KINDS)
    outside = b"".join(
        [exported.encode(), decoded("backup.duckdb"), *(f.read_bytes() for f in files)]
    )
    # A few digits may turn up in any time or number by chance.
    distinctive = [secret for secret in secrets if not secret.isdigit() or len(secret) > 7]
    assert traces(*distinctive) == []
    assert [secret for secret in distinctive if secret.encode() in outside] == []
