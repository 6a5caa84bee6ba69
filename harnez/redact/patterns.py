"""Secrets that are known by what stands around them: a header, a URL, a call in source code."""

from __future__ import annotations

from harnez.redact.base import ASSIGNS, SECRET_NAME, SecretPattern
from harnez.redact.options import OPTION_PATTERNS

_SCHEME = r"(?:bearer|basic|token|bot|negotiate|ntlm|api-?key|key|ssws|splunk|oauth|dpop)"
_ARGUMENT = r"""(?:\\?"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w.$]{1,80}+), ?"""
_STRING = r"""(?=[bu]?\\?["'])"""

# fmt: off
PRIVATE_KEY = SecretPattern(
    "Private key block", "private key",
    r"PRIVATE KEY(?: BLOCK)?-----",  # Only the marker: private_keys.py finds the body.
    "-----BEGIN RSA {0}-----\n<64>\n<64>\n<10>==\n-----END RSA {0}-----".format("PRIVATE KEY"),
    also="-----")

CONTEXT_PATTERNS = (
    PRIVATE_KEY,
    *OPTION_PATTERNS,
    SecretPattern("Password in a URL", "://",
         r"""://[^\s:/"'\[]{0,200}+:(?!\d+[/?#,])"""
         r"""(?P<secret>(?:[^\s@"`:]|:(?!//))++(?:@[^\s@/?"'`,;|]*+){0,8})@(?!sha256:)""",
         "psql postgres://app:<12>@db.example.com:5432/app", also="@"),
    SecretPattern("User and password as one word",
         "admin:|root:|user:|@localhost|:3306|:5432|:27017",
         r"""(?<![^\s"'=])(?:(?:admin|root|user):|[\w.-]{1,80}+:(?=[^\s"'/:]{1,200}@[\w.-]++[:/]))"""
         r"""(?=[^\s"'/:]{6})(?![a-z_-]++(?![^\s"'])|\.|v?\d++[.-]|\w++\.\w++[\s"']|[^\s@]*+@sha256:)"""
         r"""(?P<secret>[^\s"'/:;|&]+(?=@[\w.-]++[:/])|[^\s"'/:;|&]++(?![/:]))""",
         "ab -A admin:X<12> localhost"),
    SecretPattern("Password in a Go DSN", "@tcp(",
         r"""(?<![^\s"'=])[\w.-]++:(?P<secret>[^\s"']{1,200})@tcp\(""",
         "migrate -database 'app:<12>@tcp(db:3306)/app'"),
    SecretPattern("Authorization header", "authorization",
         rf"""(?i)authorization{ASSIGNS}(?:f?\\?["'])?(?:{_SCHEME}[ \t]++|(?=[\w+/=.-]{{8}})"""
         r"""(?![a-z]++(?:[ .,(\n]|$))(?!AWS4-))(?!tokens?\b)""",
         "curl -H 'Authorization: Basic <22>==' localhost"),
    SecretPattern("Cookie header", "cookie",
         rf"""(?i)cookie{ASSIGNS}(?:\\?["'])?(?P<secret>[\w.%-]{{1,200}}+="""
         r"""(?:[^\s"'`;\\]|; ?(?=[\w.%-]{1,200}+=)|(?<==)"[^\s"]++")*+)""",
         "curl -H 'Cookie: theme=dark; sid=<24>' localhost", also="="),
    SecretPattern("SQL password", "identified |password '|password \\'|password \"",
         r"""(?i)\b(?:identified(?: with \w++)? by|(?:with|encrypted|login"""
         r"""|(?:user|role) \S{1,80}) password) (?=\\?["'])""",
         """psql -c "ALTER USER app WITH PASSWORD '<12>'" app"""),
    SecretPattern("SQL SET PASSWORD", "set password",
         r"""(?i)\bset password(?: for \S{1,200}+)? ?= ?(?:password\()?(?=\\?["'])""",
         """mysql -e "SET PASSWORD FOR app = '<12>'" app"""),
    SecretPattern(".netrc password", "login ",
         r"(?<![\w-])(?:machine \S{1,200}|default)\s++login \S{1,200}\s++password ",
         "machine example.com login me password <12>", also="password "),
    SecretPattern("YAML block", "password: |secret: |token: |key: ",
         r"(?i)(?:password|secret|token|(?:api|access|secret)_?key): [|>][+-]?\r?\n"
         r"(?P<secret>(?P<indent> ++)[^\n]++(?:\n(?P=indent)[^\n]++)*)",
         "password: |\n  <12>\nuser: me", also="\n "),
    SecretPattern("Setting given as two words", "set |env |config ",
         r"(?i)\b(?:set(?:env)?|env|config)(?: -[\w-]{1,20}){0,3} \S{0,200}?"
         r"(?:password|requirepass|secret|token(?:\.\w++)?|(?:api|access|secret)[_-]?key) ++"
         r"(?![a-z]{1,9} [a-z]|-|= )",
         "aws configure set aws_secret_access_key <40>",
         also=" set |\nset |env |config &password |pass |secret |token |token.|key "),
    SecretPattern("Password in a JDBC URL", "jdbc:oracle:",
         r"""jdbc:oracle:\w{1,8}+:\w{1,80}+/(?P<secret>[^\s@"']{1,200}+)@""",
         "jdbc:oracle:thin:scott/<12>@db:1521/app"),
    SecretPattern(".pgpass line", ":5432:|:*:",
         r"""(?<![^\s"'])[\w.*-]{1,200}+:(?:5432|\*):[\w*-]{1,80}+:[\w*.@-]{1,80}+:"""
         r"""(?P<secret>[^\s"']++)""",
         "db:5432:app:me:<12>"),
    SecretPattern("pydantic's rejected input", "input_value=",
         rf"(?i)(?:{SECRET_NAME}|_key|_pw|pwd)s?(?:\.\d{{1,4}})?(?:\r?\n|\\n)"
         r"(?:(?!\\n)[^\n]){0,400}?\binput_value=(?![{\[])",
         "db_password\n  String is too short [type=string_too_short, input_value='<12>']"),
    SecretPattern("pydantic's rejected input as JSON", '"input":|\'input\':',
         rf"""(?i){SECRET_NAME}["'],?[\])],\s{{0,40}}+["']msg["']:[^{{}}]{{0,400}}?"""
         r"""["']input["']: ?(?=["'])""",
         '{"loc":["body","password"],"msg":"Too short","input":"<12>"}', also="loc"),
    SecretPattern("User and password in source code", "auth|login(|credential|basic(|_bind",
         r"""(?i)(?:auth(?:enticate|entication|_basic)?|\.login|credentials?|\.basic"""
         r"""|simple_bind(?:_s)?)"""
         rf"""(?:["']? ?[=:] ?[(\[]|\()\s{{0,40}}+{_ARGUMENT}\s{{0,40}}+{_STRING}"""
         r"""(?=[^\n,]{1,200}(?:,?\s{1,40}+)?[)\]])""",
         "requests.get(url, auth=('admin', '<12>'))",
         also="',|\",|, '|, \"&auth(|auth=|auth =|auth:|auth'|auth\"|authenticat|basic|login(|_bind"
              "|credential(|credentials"),
    SecretPattern("Password as a call's third argument",
         "getconnection(|user(|pdo(|mysqli|ftp(|sequelize(",
         r"(?i)(?:getConnection|create_(?:super)?user|PDO|mysqli(?:_connect)?|FTP|Sequelize)"
         rf"\((?:{_ARGUMENT}){{2}}{_STRING}",
         "User.objects.create_superuser('admin', 'a@example.com', '<12>')"),
    SecretPattern("Password to hash in source code", "hashpw(|hash(|hashsync(|hash::make(",
         r"(?i)(?:hashpw|password_hash|Hash::make|(?:bcrypt|argon2)\w{0,4}\.hash(?:Sync)?)"
         rf"\({_STRING}",
         "bcrypt.hash('<12>', 10)"),
    SecretPattern("JWT signing key", "jwt.",
         r"\bjwt\.(?:sign|verify|encode|decode)\("
         rf"(?:\{{[^\n]{{0,200}}?\}}, ?|{_ARGUMENT}){_STRING}",
         "jwt.sign({id: 1}, '<12>')"),
    SecretPattern("Answer to a password prompt", "send",
         r"""(?i)assword:? ?\\?["']?\)?[\s;{]{1,40}+(?:\w{1,40}\.)?send(?:line)?(?: --)?[ (]""",
         "expect 'password:'\nsend '<12>'", also="assword"),
)
# fmt: on
