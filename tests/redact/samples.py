"""Fake secrets, made at run time so that no scanner takes them for real."""

from bench.fake_secrets import fill

__all__ = ["RANDOM_SAMPLES", "fill"]

# No name or position gives these away, or only one that no rule knows.
RANDOM_SAMPLES = (
    *("AKIA<u16>", "ghp_<36>", "github_pat_<22>_<59>", "glpat-<20>", "sk-ant-api03-<w93>"),
    *("AIza<w35>", "ya29.<w80>", "abc8Q~<34>", "xoxb-<d12>-<24>", "sk_live_<24>", "SK<x32>"),
    *("shpat_<x32>", "SG.<22>.<43>", "<x32>-us14", "pul-<x40>", "dapi<x32>", "NRAK-<u27>"),
    *("AGE-SECRET-KEY-1<u58>", "tskey-auth-<12>-<32>", "PMAK-<x24>-<x34>", "bot123456789:AA<33>"),
    *("eyJ<20>.eyJ<40>.<43>", "<b86>==", "0x<x64>", "<l32>", "<24>", "'<words12>'"),
    "https://hooks.slack.com/services/T012AB3CD/B045EF6GH/<24>",
    "https://rpc.example.com/v2/<x32>",
    "with url: /v2/<32> (Caused by",
    "DEPLOYER_PK=<x64>",
    "DEPLOYER=<x40>",
    "app --licence <uuid>",
    "cargo login <x40>",
    "mvn sonar:sonar -Dsonar.login=<x40>",
    'Authorization: Digest username="me", response="<x32>"',
)
