"""Fake secrets, made at run time so that no scanner takes them for real."""

from bench.fake_secrets import fill
from harnez.redact.patterns import CONTEXT_PATTERNS

__all__ = ["PLACED_SAMPLES", "RANDOM_SAMPLES", "fill"]

# The place gives these away: each pattern's own sample, and more for the general patterns.
PLACED_SAMPLES = (
    *(kind.sample for kind in CONTEXT_PATTERNS),
    "cat > ~/.pgpass <<EOF\ndb:6432:app:me:<12>\nEOF",
    "docker login -u me -p <12> registry.example.com",
    "mongosh -u root -p <12>",
    "ldapsearch -D cn=admin -w <12>",
    "app -u me -p 7<12>",
    "useradd -m -p <12> deploy",
    "mosquitto_pub -u me -P <12> -t news",
    "security add-generic-password -a me -s app -w <12>",
    "signtool sign /f cert.pfx /p 7<12> app.exe",
    "mysqladmin -u root password <12>",
    "mosquitto_passwd -b passwords sensor <12>",
    "htpasswd -bc auth admin <12>",
    "htpasswd -nbBC 10 admin <12>",
    "mc alias set local http://localhost:9000 admin <12>",
    "mc admin user add local app <12>",
    "prosodyctl register me example.com <12>",
    "net user deploy <12> /add",
    "openssl passwd -6 <12>",
    "neo4j-admin dbms set-initial-password <12>",
    "dotnet user-secrets set Db:Login <12>",
    "poetry config http-basic.private me <12>",
    "bundle config set --global gems.example.com me:<12>",
    "bw unlock <12>",
    "cf auth admin <12>",
    "net use Z: //files/share /user:me <12>",
    "etcdctl user add root:X<12>",
    "./manage.sh add-user alice 7<12>",
    "git clone https://1<x39>@git.example.com/app.git",
)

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
    "https://rpc.example.com/<x40>/",
    "https://example.com/webhook/<uuid>",
    "git clone https://<x40>@github.com/team/app.git",
    "./check-quota <uuid>",
    "Client(<x40>)",
    "DEPLOYER_PK=<x64>",
    "DEPLOYER=<x40>",
    "app --licence <uuid>",
    "cargo login <x40>",
    "mvn sonar:sonar -Dsonar.login=<x40>",
    'Authorization: Digest username="me", response="<x32>"',
)
