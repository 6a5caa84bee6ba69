import re
import subprocess
import sys

import pytest

from bench.failure_corpus import load
from harnez.redact import redact, secret_values

ORDINARY = """
git checkout -b feature/token-refresh
git show 3f786850e387550fdab836ed7e6dc881de23001b
git commit -m "Fix the password reset form"
git clone git@example.com:team/app.git
ssh -p 22 host
mkdir -p a/b && cp -p a b
docker run -p 8080:80 app
curl -sS http://localhost:8080/health | jq .status
cd app && FOO=1 uv run pytest -q tests/test_auth.py::test_token | tail -5
pytest tests/test_token_limit.py --tb=short
python run.py max_tokens=5
npm run build -- --mode=production
cargo test --workspace
grep -rn password src/
cat notes | grep -i token | head
echo done && ls src/keys
gh auth login
git log --author=user --oneline
cat ~/.ssh/authorized_keys
/tmp/pytest-of-root/pytest-12/test_a_secret_is_never_stored0/project
/home/dev/work/task-runner/disk-usage
/Users/dev/Library/Application Support/app
KeyError: 'x'
550e8400-e29b-41d4-a716-446655440000
sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
""".strip().splitlines()

LOOKALIKES = r"""
- The last was call f63xqsmnv142: pytest
- Signature 0vks7wcrj678: 3 failures in 3 sessions
harnez rate make 2 slow --call rbahjcs74519
Unexpected token: }
SyntaxError: Unexpected token: 'export'
error: expected token: identifier
PASS: test_login
tests/test_a.py::test_bad_password: failed
the token is expired
app --password -v
bash: line 1: OPENAI_API_KEY: unbound variable
cat: /run/secrets/db_password: No such file or directory
Enter password: ERROR 1045 (28000): Access denied (using password: YES)
error: option --password requires an argument
usage: app [--token TOKEN] [--api-key API_KEY]
Authorization: header is missing
The Bearer authentication scheme
API_KEY=$API_KEY make
API_KEY="${OPENAI_API_KEY}" make
API_KEY=${KEY:-} make
API_KEY=$key make
API_KEY= make
TOKEN=$(gh auth token) make
TOKEN="$(cat "my file")" make
TOKEN=`cat f` make
token: ${{ secrets.GITHUB_TOKEN }}
app --password "$PW" --token $1
app --token <your-token>
curl -H "Authorization: Bearer $TOKEN" localhost
curl -H 'Authorization: Bearer $TOKEN' localhost
curl -H "Authorization: Bearer $(gcloud auth print-access-token)" localhost
curl -H "Authorization: Bearer "$TOKEN localhost
curl -u "$USER:$PASS" localhost
curl -d '{"password":"'$PW'"}' localhost
curl -d '{"password":"'"$PW"'"}' localhost
psql postgres://app:${DB_PASSWORD}@db/app
echo "$TOKEN" | docker login --password-stdin registry.example.com
gh auth login --with-token < token.txt
grep "password=" app.ini | grep -v "#"
grep -c 'token:' a.yml; echo 'done'
PWD=/home/dev OLDPWD=/home
PASSWORD_FILE=/run/secrets/db TOKEN_LIMIT=4096 make
SSH_KEY=~/.ssh/id_ed25519 make
ssh -o PasswordAuthentication=no host
docker build --secret id=npm,src=.npmrc .
docker run --name mysql -p 3306:3306 mysql
find /var/lib/mysql -print
mysql -u root -P 3306 -p < app.sql
grep -rn create_user src
unzip -p app.zip notes
git push -u origin fix-123
npm install react@18 && ssh deploy@web01 uptime
python312 -m base64 && node20 --version
awk '{print$1}' notes; sleep 10&wait
grep -rn "getUserName" src
curl https://example.com/orders/550e8400-e29b-41d4-a716-446655440000
cat /c/Users/dev/Temp/550e8400-e29b-41d4-a716-446655440000/notes
psql --no-password app
sort --key 2 a.txt
sorted(rows, key=lambda row: row.id)
cache_key=3f786850e387550fdab836ed7e6dc881de23001b
aws kms describe-key --key-id 550e8400-e29b-41d4-a716-446655440000
connect(password=password, token=self.token)
password = os.environ["PW"]
token = lexer.next_token()
token = tokens[i]
private_key = Ed25519PrivateKey.from_private_bytes(d)
def login(user: str, password: str) -> None:
if password == other:
{"max_tokens": 1024, "token_type": "bearer", "password": null}
http://localhost:3000/@vite/client
https://example.com:8443/pkg@1.2.3
ssh://git@example.com:22/app.git
docker://alpine:3@sha256:e3b0c44298fc1c149afbf4c8996fb924
arn:aws:secretsmanager:eu-west-1:123456789012:secret:app
src/token.py:12: error: Name "x" is not defined
pip install sk-learn-extra-long-package-name
grep -l -- "-----BEGIN RSA PRIVATE KEY-----" /home/dev/a/very/long/path/to/some/folder/of/keys
ssh-keygen -t ed25519 -N "" -f id
password: field accepts empty string
token: refresh breaks silently
api_key: not checked for length
Command '['ssh', '-p', '22', 'host']' returned non-zero exit status 255.
['password', 'token', 'secret']
bypass=always compass=north
kubectl create configmap app --from-literal=mode=fast
aws ssm put-parameter --name /host --type String --value db1
aws secretsmanager create-secret --name db --secret-string file://db.json
| password | varchar(255) | NO |
| API_KEY | Required | The key for the service |
| id | password | email |
sqlplus / as sysdba @setup/run.sql
docker login -u me registry1.example.com:5000
docker run --user app:staff image
chown root:docker a; php artisan user:create
docker pull node:22-alpine@sha256:e3b0c44298fc1c149afbf4c8996fb924
docker run -u 1000:1000 -p 8080:80 app
git commit -m "Fix login for oauth2 users"
useradd -m deploy2
got: "feat: Add new login flow a1b2c3d4e5f6"
npm login --registry http://localhost:4873
rabbitmqctl add_user app "$PW"
echo done > tokens.log
echo "$TOKEN" > .token
api_key = get_password("service")
password = input("Password: ")
grep DB_PASSWORD "settings.py"
git log --since 3f786850e387550fdab836ed7e6dc881de23001b
BASE_SHA=3f786850e387550fdab836ed7e6dc881de23001b make
claude --resume 550e8400-e29b-41d4-a716-446655440000
https://example.com/app/commit/3f786850e387550fdab836ed7e6dc881de23001b
"integrity": "sha512-Zq039vK8mw2LpXe7Rt5Zq039vK8mw2LpXe7=="
{"request_id": "Zq039vK8mw2LpXe7Rt5"}
ls /var/folders/zq/k3j4h5g6f7d8s9a0q1w2x3z4v5b6n7/T
cat dist/index-Zq039vK8mw2LpXe7.js
harnez rate --call k3j4h5g6f7d8 Bash 1 wrong
kubectl logs web-7d9f8b6c5d-x2k9p
pip install numpy-2.1.0-cp312-cp312-manylinux_2_17_x86_64.whl
go test -run TestHTTP2ServerPushesTLSv13WithECDSAP256
at System.Xml.XmlTextReaderImpl.ParseXmlDeclaration(Boolean isTextDecl)
when this build fails again after your change please check that all tests still pass
""".strip().splitlines()


@pytest.mark.parametrize("text", [*ORDINARY, *LOOKALIKES, "", "\0\ud800İß"], ids=ascii)
def test_what_is_no_secret_survives(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "cat > src/token.py <<EOF\nimport os\npass\nEOF",
        "cat > docs/passwords.md <<EOF\nOverview\nEOF",
        "cat > ~/.aws/credentials <<EOF\n[default]\nregion=eu-west-1\nEOF",
        "port\n  Input should be a valid integer [type=int_parsing, input_value='abc']",
        "OK\ne3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855  app.tgz",
        "Errors:\n  password: this field is required\n  email: taken",
    ],
)
def test_lines_that_only_resemble_a_secrets_survive(text):
    assert redact(text) == text


def test_the_real_errors_of_common_tools_survive_but_for_what_may_be_a_key():
    errors = [row["error"] for row in load("tuning") + load("held_out")]
    assert errors
    masked = {value for error in errors for value in secret_values(error)}
    assert [value for value in masked if not re.fullmatch("[0-9a-f-]{36,40}", value)] == []


def test_ordinary_text_is_cleared_without_loading_anything(pytestconfig):
    code = f"""
import itertools, os, sys, harnez.core.hashing, __future__  # Built in, or loaded by every command.
before = set(sys.modules)
from harnez.redact import redact
for text in {ORDINARY!r}:
    redact(text)
    assert all(name.startswith("harnez.") for name in set(sys.modules) - before), text
assert "re" not in sys.modules
redact("API_KEY=abc")
assert "re" in sys.modules and "regex" not in sys.modules
"""
    subprocess.run([sys.executable, "-S", "-c", code], cwd=pytestconfig.rootpath, check=True)
