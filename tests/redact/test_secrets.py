import re

import pytest

from harnez.redact import REDACTED, redact
from tests.redact.samples import PLACED_SAMPLES, RANDOM_SAMPLES, fill

BEGIN, END = (f"-----{edge} OPENSSH PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))

# What is between « and » becomes the mask, and nothing else changes.
MARKED = r"""
API_KEY=«abc» make
export DB_PASSWORD="${DB_PASSWORD:-«sunflower»}"
API_TOKEN=${OTHER:-«abc123»} make
POSTGRES_PASSWORD: ${POSTGRES_PASSWORD-«abc123»}
htpasswd -b "$F" "$U" «abc»
htpasswd -nb admin «abc» > auth
aws ssm put-parameter --name /a/db_password --value «abc» --overwrite
[PosixPath('/usr/bin/mysql'), '-p«abc»']
[b'mysql', b'-p«abc»']
│ 0 │ 'DB_PASSWORD' │ '«Zq039vK8mw2Lp»' │
| **Password** | «Zq039vK8mw2Lp» |
{"error": "api_key\n  Too short [type=too_short, input_value='«abc»', input_type=str]"}
export DB_PASSWORD='«two words; and | more»' && make
FOO=1 GITHUB_TOKEN="«a\"b»" gh pr list
PGPASSWORD=«hunter2» psql -h db
MYSQL_PWD=«hunter2» mysql app
DB_PASS=«123456»; make
STRIPE_KEY=«plainword» node app.js
SECRET_KEY_BASE=«abcdef» rails s
API_KEY_2=«abcdef» make
API_KEY_OPENAI=«k3j4h5g6f7d8s9a0» make
AWS_SECRET_ACCESS_KEY=«/Jalr+UtnF/K7MDENG» aws s3 ls
PASSWORD=«pa$word» make
PASSWORD='«$ecret»' make
PASSWORD=«a\;b\ c» make
PASSWORD=$'«a\'b»' make
PASSWORD='«it»'«\'»'«s»' make
X_TOKEN=«abc»&&make test
(API_KEY=«abc»)
echo $(API_KEY=«abc» make)
echo ${DB_PASSWORD:-«hunter2»}
bash -c 'API_KEY=«abc»; make | tail'
bash -c "API_KEY=«abc» make"
docker run -e "DB_PASSWORD=«a;b c»" -p 80:80 app
docker run -e DB_PASSWORD=«abc» app
app --password «x» --verbose
app --password=«x» | tail
app --password "«a b»" > log
app --api-key «abc»; ls
app --token «abc»
app --token #«abc»
app --password «-abc123»
sent Authorization: Bearer «abc» twice
app --client-secret '«abc»'
keytool -storepass «changeit» -list
java -Dspring.datasource.password=«abc» -jar app.jar
helm install --set db.password=«abc»,db.user=me app
kubectl create secret generic db --from-literal=password=«abc»
Command '['app', '--password', '«abc»']' returned non-zero exit status 1.
{"user": "me", "password": "«a \"b\" c»", "n": 1}
{"apiKey":"«abc»","accessToken":"«def»"}
{'client_secret': '«abc»'}
{"password": «123456»}
curl -d "{\"password\": \"«abc»\"}" localhost
curl -d '{"token": "«abc»"}' localhost
curl -d 'user=me&password=«abc»&next=home' localhost
curl 'localhost/a?access_token=«abc»&page=2'
curl localhost/a?key=«k3j4h5g6f7d8s9a0» | jq .
https://example.com/f?X-Amz-Signature=«0a1b2c3d4e5f6a7b8c9d»&a=1
curl -H "X-Api-Key: «abc»" localhost
curl -H "X-Api-Key:«abc»" localhost
curl -H 'PRIVATE-TOKEN: «abc»' localhost
curl -H "Authorization: Bearer «abc»" localhost | jq .
curl -H "authorization: token «abc»" localhost
{"Authorization": "Bearer «abc»"}
> Authorization: «k3j4h5g6f7d8»
curl -u 'me:«a b»' localhost
curl -sSu me:«abc» localhost
curl --user=me:«abc» localhost
curl -u "me":"«abc»" localhost
password: «hunter2»
  db_password: «correct horse battery» # old
password: «password»
token: «abcdef»
aws_secret_access_key = «abc/def+ghi»
password = "«abc»"
password: str = "«abc»"
'password' => '«abc»',
os.environ["API_KEY"] = "«abc»"
connect(user="me", password="«abc»", port=1)
can't log in with password='«abc»', sorry
login failed, password: «hunter2»
Server=db;User Id=sa;Password=«abc»;Encrypt=true
//registry.example.com/:_authToken=«abc»
npm config set //registry.example.com/:_authToken «abc123»
redis://:«abc»@cache:6379/0
postgres://me:«p@ss»@db/app
postgres://me:«p/w#1»@db/app
psql 'postgres://me:«a&b;c»@db/app?x=me@example.com'
mysql -e 'select 1; select 2' -p'«a b»' && mkdir -pv x
docker exec db /usr/bin/mysqldump -uroot -p«abc» app > dump.sql
sshpass -p '«a b»' ssh -p 2222 host
printf '%s' "«a b»" | docker login --password-stdin
echo «abc» | sudo -S make install
echo '«me:abc»' | chpasswd
mysql -e "CREATE USER a IDENTIFIED BY '«abc»'"
Command '['mysql', '-p«abc»']' returned non-zero exit status 1.
Command '['mysql', '-u', 'root', '-p«a b!c»', 'app']' timed out after 5 seconds
subprocess.run(["sshpass", "-p", "«a b»", "ssh", "-p", "22", "host"])
spawn('redis-cli', ['-a', '«abc»', 'ping'])
{"args":["curl","-u","me:«abc»","localhost"]}
kubectl create secret generic db --from-literal=dbpass=«abc» -n prod
kubectl create secret generic db --from-literal 'dsn=«a b»' --dry-run=client
kubectl create configmap db --from-literal=dbpass=«abc» --from-literal=host=db
rootpw=«abc» make
exec: ["/usr/bin/mysqldump" "-uroot" "-p«abc»"]: exit status 2
| `ADMIN_PASSWORD` | `«hunter2»` |
SMTP_PASSWORD  «hunter2»  2 days ago
npm run create-user -- bob «hunter2»
pulumi config set dbUrl «abc» --secret
│ DB_PASSWORD │ «swordfish» │
│ api_token │ «k3j4h5g6» │ 2 days ago │
password      «hunter2»
requests.get(url, auth=('admin','«abc»'))
httpx.get(url, auth=HTTPBasicAuth(user, "«abc»"))
smtp.login("me@example.com", "«abc»")
define('DB_PASSWORD', '«abc»');
sqlplus scott/«tiger»@db @setup/run.sql
sqlplus -s "sys/«abc»@//db:1521/app as sysdba"
expdp system/«abc» directory=dumps
aws ssm put-parameter --type SecureString --value «abc» --name /db
aws ssm put-parameter --name /db --value '«a b»' --type SecureString
az keyvault secret set --vault-name v --name db --value «abc»
docker exec mq rabbitmqctl add_user app «swordfish» && echo done
rabbitmqctl -n mq change_password app '«a b»'
openssl passwd -6 -salt pepper «swordfish»
./bin/cli login admin «hunter2»
php artisan user:create me@example.com '«hunter2!»' --admin
scripts/add_user.sh alice «hunter2» 2>&1 | tail
echo «swordfish» > ~/.vault_pass && chmod 600 ~/.vault_pass
printf '%s' '«abc»' | sudo tee /run/secrets/db
echo 'db:6432:app:me:«abc»' >> ~/.pgpass
API_TOKEN=«k3j4h5g6f7» ./deploy.sh «k3j4h5g6f7»
password: «correct horse battery staple»
password: «hunter2 is wrong»
passphrase: «the cat is on a mat»
curl -d 'user[password]=«abc»&user[name]=me' localhost
curl -d user%5Bpassword%5D=«abc» localhost
define( 'DB_PASSWORD', '«abc»' );
os.getenv('DB_PASSWORD', '«abc»')
Settings { api_key: Some("«abc»"), port: 1 }
let secret = SecretString::from("«abc»");
user.set_password('«abc»')
process.env.JWT_SECRET ?? '«abc»'
page.getByLabel('Password').fill('«abc»')
<password>«abc»</password>
{"name": "DB_PASSWORD", "value": "«abc»"}
setx DEPLOY_TOKEN «hunter2»
the password is «hunter2»
token «hunter2» is expired
401 for Bearer «hunter2»
assert check(user.password, hashed("«hunter2»"))
MNEMONIC_PHRASE="«uno dos tres»" make
echo «zoo lemon orbit tiger about velvet into eagle marble noodle anchor ivory» | app
curl https://rpc.example.com/v2/«Zq039vK8mw2LpXe7»/latest?a=1
./deploy «Zq039vK8/mw2Lp+Xe7/Rt5==» prod
app -p«Zq039vK8mw2LpXe7»
app «Zq039vK8mw2LpXe7.about.Rt5Zq039vK8mw2Lp»
curl https://ping.example.com/«550e8400-e29b-41d4-a716-446655440000»
DB_AUTH=«me/abc» make
postgres://me:«Zq039vK8mw2LpXe7»@db/app
EMAIL_HOST_PASSWORD = "«abc»"
app me:«hunter2»@db:3306
cmdkey /user:me /pass:«hunter2»
<a:Password Type="text">«abc»</a:Password>
keyPassword '«abc»'
connect({ user: 'me', pass: '«abc»' })
Server=db;UID=me;PWD=«abc»;
ENV['DB_PASSWORD'] ||= '«abc»'
app /password:«hunter2»
A new password was made for root@db: «hunter2»
curl -H 'X-Team: «3f786850e387550fdab836ed7e6dc881de23001b»' localhost
curl https://example.com/deploy/now/please/«Zq039vK8mw2LpXe7/q7Zx3K»
UPDATE users SET password = crypt('«abc»', salt)
Your password is: «swordfish»
app -u me -p «swordfish» --tls
htpasswd -bc /etc/app/auth admin «swordfish» && ls
client.login(region, "bob", "«lemonTiger»")
./smoke.sh me@example.com «s3cr3t»
curl 'localhost/deploy?key=«aB3_x9Qk»&ref=main'
""".strip().splitlines()


def unmarked(marked):
    return marked.replace("«", "").replace("»", "")


@pytest.mark.parametrize("sample", PLACED_SAMPLES)
def test_a_secret_is_found_by_its_place(sample):
    for seed in range(10):
        text, secrets = fill(sample, seed)
        assert secrets
        assert not [secret for secret in secrets if secret in redact(text)]


@pytest.mark.parametrize(
    "around",
    ["({})", "é {} é", '"a\\n{}"', "\x1b[31m{}\x1b[0m", "x%3D{}", "it's `{}`", "a\r\n{}\r\n"],
)
def test_a_random_value_is_masked_wherever_it_stands(around):
    for sample in RANDOM_SAMPLES:
        for seed in range(5):
            text, secrets = fill(sample, seed)
            masked = redact(around.format(text))
            assert not [secret for secret in secrets if secret in masked], masked


@pytest.mark.parametrize("sample", [s for s in PLACED_SAMPLES if re.search("[^7X]<12>", s)])
def test_the_place_gives_away_even_a_plain_word(sample):
    assert "swordfish" not in redact(re.sub(r"<\d+>", "swordfish", sample))


@pytest.mark.parametrize("password", ["Summer2024!", "lemon123", "Tiger@42", "P@ssw0rd", "Orbit77"])
@pytest.mark.parametrize(
    "around",
    ["./deploy {} prod", "f(1, '{}')", "sh: {}: not found", "a={}&b=1", '"{}\\n"', "a -p{}"],
)
def test_a_word_with_the_shape_of_a_password_is_masked_wherever_it_stands(password, around):
    assert redact(around.format(password)) == around.format(REDACTED)
    assert redact(password, is_name=True) == password


def test_a_password_is_not_taken_for_the_id_of_a_call():
    assert redact("notify --call summer202412") == f"notify --call {REDACTED}"


def test_a_name_may_look_random_but_holds_no_known_token():
    session, token = fill("thread_<32>")[0], fill("ghp_<36>")[0]
    assert (redact(session), redact(session, is_name=True)) == (REDACTED, session)
    assert redact(f"/tmp/{token}/a.txt", is_name=True) == f"/tmp/{REDACTED}/a.txt"


@pytest.mark.parametrize("marked", MARKED)
def test_the_value_is_masked_and_nothing_else(marked):
    parts = marked.replace("»", "«").split("«")
    assert redact(unmarked(marked)) == REDACTED.join(parts[::2])


@pytest.mark.parametrize(
    "sample",
    [
        f"{BEGIN}\n<70>\n<70>\n<12>\n{END}\n",
        f"{BEGIN}\r\n<70>\r\n<12>\r\n{END}\r\n",
        f"{BEGIN}\n<70>\n<70>\n<20>",
        f"{BEGIN}\n<20>",
        f"{BEGIN}\n<70>\n<20>\n[…]\nmore",
        f"<50>\n<70>\n<12>\n{END}",
        f"<20>\n<70>\n<12>\n{END}",
        f'{{"pem": "{BEGIN}\\n<70>\\n<12>\\n{END}\\n"}}',
        f"+{BEGIN}\n+<70>\n+<12>\n+{END}",
        f"  1\t{BEGIN}\n  2\t<70>\n  3\t<12>\n  4\t{END}",
        f"id:1:{BEGIN}\nid-2-<70>\nid-3-<12>\nid-4-{END}",
        f"{BEGIN} <70> <70> <12> {END}",
        f"{BEGIN}\nProc-Type: 4,ENCRYPTED\n\n<64>\n<12>\n{END}",
        "cat > .env <<EOF\nDB_PASSWORD=<8>&<8>(<8>\nEOF",
        ".env:3:DB_PASSWORD=<8>&<8>",
        "a: 1\r\npassword: <8>;<8>\r\nb: 2",
        "app \\\n  --password \\\n  <12>",
        "curl localhost \\\n  -u me:<12>",
        "\x1b[1mAPI_KEY\x1b[0m=<12>",
        '"password"\x1b[0m\x1b[1m: \x1b[0m\x1b[0;32m"<12>"',
        'password="<12>',
        "web-1  | api_keys.0\nweb-1  |   Too short [type=too_short, input_value='<12>']",
        "spawnargs: [\n  '--password',\n  '<12>'\n]",
        "get(url, auth=(\n    'admin',\n    '<12>',\n))",
        "password: |\n  <12>\nnext: 1",
        "- name: DB_PASSWORD\n  value: <a8>",
        "cat > db_password.txt <<'EOF'\n<12>\nEOF",
        "cat <<EOF | sudo tee /etc/app/.htpasswd\nme:<12>\nyou:<12>\nEOF",
        "sudo chpasswd <<EOF\nme:<12>\nEOF",
        "passwd me <<EOF\n<12>\n<12>\nEOF",
        "cat > ~/.netrc <<EOF\nmachine example.com\n  password 7<12>\n  login me\nEOF",
        "+------+\n| Name | Value |\n+------+\n| DB_PASSWORD | <12> |\n| HOST | db |",
        " id | name | password\n----+------+---\n  1 | me | 7<12>\n  2 | you | 7<12>\n(2 rows)",
        "-[ RECORD 1 ]--\nname     | me\npassword | 7<12>",
        "E   api_key\nE     Value error [type=value_error, input_value='<12>', input_type=str]",
        "args: [\n  'mysql',\n  '-p<12>'\n]",
    ],
)
def test_no_part_of_an_awkward_secret_is_left(sample):
    text, secrets = fill(sample)
    assert not [secret for secret in secrets if secret in redact(text)]


@pytest.mark.parametrize("quote", ["'\"'\"'", "'\\''"])
def test_a_script_that_is_quoted_as_an_argument_keeps_no_secret(quote):
    for sample in [*PLACED_SAMPLES] + [re.sub("«.*?»", "<12>", m) for m in MARKED]:
        script, secrets = fill(sample)
        masked = redact("ssh host '" + script.replace("'", quote) + "'")
        if "'" in script or sample.startswith("machine"):
            assert not [secret for secret in secrets if secret in masked], masked


def test_a_lone_escaped_quote_opens_nothing():
    assert redact(r"app --password \"abc && make") == rf"app --password \"{REDACTED} && make"


def test_a_cut_off_key_leaves_the_end_of_its_heredoc():
    text, _ = fill(f"cat > id <<EOF\n{BEGIN}\n<70>\n<70>\nEOF\nchmod 600 id")
    assert redact(text) == f"cat > id <<EOF\n{BEGIN}\n{REDACTED}\nEOF\nchmod 600 id"


def test_the_examples_in_the_docs_are_true(pytestconfig):
    page = (pytestconfig.rootpath / "docs/reference/redaction.md").read_text()
    examples = re.findall(r"(?m)^\| `(.+)` \| `(.+)` \|$", page)
    assert examples
    assert [(text, redact(text)) for text, _ in examples] == examples
