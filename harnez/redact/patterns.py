"""The table of secrets that are known by their place: an option, a header, a URL, a call."""

from __future__ import annotations

LOWER = "abcdefghijklmnopqrstuvwxyz"
DIGITS = "0123456789"
IN_VALUE = f"{LOWER}{LOWER.upper()}{DIGITS}-_+"
ASSIGNS = r"""\\?["']?\]?[ \t]{0,8}(?:=>|[:=])[ \t]{0,8}"""
OPENING_QUOTE = r"""(?P<quote>\\?["'])?"""
SECRET_NAME = r"(?i:password|passwd|passphrase|secret|token|(?:api|access|secret)[_-]?key|[_.]pass)"
PASSWORD_LIKE = (
    r"""(?=[^\s"']{6})(?=[^\s"'A-Za-z]{0,80}+[A-Za-z])(?=[^\s"'\d!#%^]{0,80}+[\d!#%^])"""
    r"""(?![^\s"'/]{0,80}+/|[\w@.-]{1,80}\.[a-z]{2,6}\b|[\w.-]{1,80}+:\d|v?\d++\.\d|\d{4}-\d\d-)"""
)
"""Looks ahead at a word with letters and a digit or symbol that is not a path, host or version."""
RANDOM = r"(?<![^\W_])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[^\W_]{12}"
"""Finds a hint of randomness, which is enough under a name such as `key`."""


def lower_case(text: str) -> str:
    """Return `text` in lower case with each position kept, which `str.lower` does not promise."""
    return text.encode("ascii", "replace").decode().lower()


class SecretPattern:
    """One kind of secret.

    The secret is the `secret` group of `regex`. Without such a group it is the value that
    follows the match, up to the quote in the `quote` group if the match opened one.
    A `program` confines the pattern to the commands that it starts.

    `triggers` and `also` each list substrings of the lower-cased text, split by "|". The regex
    is compiled only when one of each list is present. `also` may have several lists, split by "&".

    In `sample`, `<12>` stands for a secret of 12 characters, which the tests fill in.
    """

    def __init__(
        self, name: str, triggers: str, regex: str, sample: str, also: str = "", program: str = ""
    ) -> None:
        self.name = name
        self.triggers = triggers.split("|")
        self.regex = regex
        self.sample = sample
        self.also = [group.split("|") for group in also.split("&")]
        self.program = program


_USER = rf"""{OPENING_QUOTE}[^\s:"';|&]{{0,200}}+(?:["']:|:(?!//))"""
READS_SECRET = (
    r"--password-stdin|--with-token|--pass(?:phrase|word)-fd|\bsudo (?:-\w+ ){0,3}-\w{0,3}S"
    r"|\bchpasswd|(?<![\w/.-])(?:smb|vnc)?passwd(?![\w.-])|\bkinit\b|\bhtpasswd -\w{0,4}i"
    r"|\bsecrets? (?:set|put|create|versions add)\b|\bpass insert|\bsecret-tool store"
    r"|\bcryptsetup (?:luks|open)|\bvercel env add"
)
READER_TRIGGERS = (
    "-stdin|--with-token|-fd|sudo -|passwd|kinit|secret |secrets |pass insert|secret-tool"
    "|cryptsetup|vercel env"
)
_LOGS_IN = (
    "login|mongo|twine|sqlcmd|ldap|cqlsh|cypher-shell|useradd|usermod|doveadm|influx|rabbitmqadmin"
    "|couchbase|security|supabase|mosquitto_pub|mosquitto_sub|ipmitool|bcp|isql|osql|tsql"
    "|signtool"
)
_SETS_PASSWORD = (
    "add_user|add-user|create-user|create_user|user add|user:create|user create|ctl register"
    "|authenticate_user|change_password|change-password|set-password|set_password|admin-password"
    "|initial-password|htpasswd|mkpasswd|_passwd|-passwd|openssl passwd|wpa_passphrase|net user"
    "|encrypt_string|mc alias set|mcli alias set|config host add|user-secrets set|bw unlock"
    "|doppler secrets set|cf auth"
)
_SCHEME = r"(?:bearer|basic|token|bot|negotiate|ntlm|api-?key|key|ssws|splunk|oauth|dpop)"
_ARGUMENT = r"""(?:\\?"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w.$]{1,80}+), ?"""
_STRING = r"""(?=[bu]?\\?["'])"""

# fmt: off
ACCOUNT_COMMAND = SecretPattern(
    "Command that sets a password",
    f"{_SETS_PASSWORD}|mysqladmin|http-basic.|net use |--secret|bundle config",
    # Only the command: matches.py finds its arguments.
    rf"(?:{_SETS_PASSWORD})(?:\.sh|\.py)?(?= )|mysqladmin(?: \S{{1,80}}+){{0,8}}? password"
    r"|config http-basic\.\S{1,80}+|net use(?= )|config set(?=[^\n;|&]{0,400} --secret\b)"
    r"|bundle config(?: set)?(?: --\w{1,10}+)? [\w:/-]{1,200}+\.\S{1,200}+(?= [^\s:]{1,200}+:)",
    "rabbitmqctl add_user app <12>", also=" ")

OPTION_PATTERNS = (
    ACCOUNT_COMMAND,
    SecretPattern("-p, -P or -w after a user", "-u",
         r"""\s(?:-[pPw]|/[pP]) ++(?!-|\d{1,5}+(?![^\s"'])|["']?[\d.]++:\d)""",
         "app -u me -p <12>", also=" -u| --user& -p | -w | /p ",
         program=r"(?:-[uU]|--user(?:name)?)[ =]?[^\s-]\S{0,200}+"),
    SecretPattern("-p, -P or -w of a program that logs in", _LOGS_IN,
         r"""\s(?:-[pPw](?!assword|ort\b|ath\b)[ =]*+|/[pP] )(?!-|["']?[\d.]++:\d)""",
         "docker login -p <12> registry.example.com", also=" -p| -w| /p ",
         program=rf"(?:{_LOGS_IN})[a-z-]{{0,12}}+"),
    SecretPattern("zip -P", "zip ", r"\s-P *+",
         "unzip -P <12> backup.zip", also=" -p", program="(?:un)?zip"),
    SecretPattern("curl cookies", "curl",
         rf"""\s(?:-b|--cookie)[ =]{OPENING_QUOTE}[\w.%-]{{1,200}}+=""",
         "curl -b 'sid=<24>; csrf=<12>' localhost", also=" -b|--cookie", program="curl"),
    SecretPattern("curl -u", "curl",
         rf"\s(?:-[sSLfkiIv]{{0,6}}[uU] *+|--(?:proxy-)?user[ =]){_USER}",
         "curl -s -u admin:<12> localhost",
         also="-u|su |lu |fu |ku |iu |vu |-proxy-user", program="curl"),
    SecretPattern("HTTPie -a", "http |https |xh ",
         rf"\s(?:-a +|--auth[ =]){_USER}",
         "http -a admin:<12> localhost", also=" -a |--auth", program="https?|xh"),
    SecretPattern("mysql -p", "mysql|mariadb",
         r"\s-p(?!\d+:\d|(?:rint0?|erm|ath|rune)\b)",
         "mysql -u root -p<12> app", also=" -p", program=r"(?:mysql|mariadb)[a-z-]{0,12}"),
    SecretPattern("sshpass -p", "sshpass",
         r"\bsshpass(?: +-[ve])* +-p *+",
         "sshpass -p <12> ssh -p 22 host"),
    SecretPattern("redis-cli -a", "-cli ",
         r"(?:\s-a|\s(?i:auth)) ++",
         "redis-cli -h cache -a <12> ping", also=" -a | auth ", program="(?:redis|valkey)-cli"),
    SecretPattern("7z, rar -p", "7z|rar ",
         r"\s-p",
         "7z x -p<12> backup.7z", also=" -p", program="7z[az]?|(?:un)?rar"),
    SecretPattern("smbclient -U", "smbclient",
         rf"""\s(?:-U *+|--user[ =]){OPENING_QUOTE}[^\s%"']{{1,200}}+%""",
         "smbclient //files/share -U me%<12>", also="%", program="smbclient"),
    SecretPattern("ssh-keygen passphrase", "ssh-keygen",
         r"\s-[NP] *+",
         "ssh-keygen -t ed25519 -N <12>", also=" -n| -p", program="ssh-keygen"),
    SecretPattern("openssl -k", "openssl", r"\s-k ",
         "openssl enc -aes256 -k <12>", also=" -k ", program="openssl"),
    SecretPattern("Password with its source", "pass:",
         rf"(?i:pass(?:in|out|word)?)[ =]{OPENING_QUOTE}pass:",
         "openssl rsa -passin pass:<12> -in key.pem", also=" pass:|=pass:|'pass:|\"pass:"),
    SecretPattern("gh secret set", "gh secret set",
         r"\s(?:-b *+|--body[ =])",
         "gh secret set DEPLOY --body <12>", program="gh secret set"),
    SecretPattern("Secret piped to a program", READER_TRIGGERS,
         r"""\b(?:echo|printf)(?: -[neE]{1,2})?(?: ["']?%s(?:\\n)?["']?)? ++"""
         r"""(?=(?:'[^']{0,4000}+'|"[^"]{0,4000}+"|[^\s|]{1,400}+)[\s\\]{0,40}\|"""
         rf"(?:[^\n|;&]|(?<=\\)\n){{0,300}}?(?:{READS_SECRET}))",
         "echo <12> | docker login -u me --password-stdin", also="echo|printf"),
    SecretPattern("Secret in a here-string", "<<<",
         rf"(?:{READS_SECRET})[^\n|;&<]{{0,300}}+<<< *+",
         "gh auth login --with-token <<< <20>", also=READER_TRIGGERS),
    SecretPattern("SNMP passphrase", "snmp", r"\s-[AXc] ++",
         "snmpwalk -v3 -u me -A <12> host", also=" -a | -x | -c ", program="snmp[a-z]{3,8}"),
    SecretPattern("FreeRDP /p", "freerdp", r"\s/p:",
         "xfreerdp /u:me /p:<12> /v:host", program="[a-z-]{0,4}freerdp3?"),
    SecretPattern("lftp -u", "lftp ",
         rf"""\s-u *+{OPENING_QUOTE}[^\s,"']{{1,200}}+,""",
         "lftp -u me,<12> files.example.com", program="lftp"),
    SecretPattern("User and password as one option", "--user|--cred|--proxy-user|--basic-auth",
         rf"""\s--(?:user|creds|proxy-user|basic-auth)[ =]{OPENING_QUOTE}[\w.@-]{{1,80}}+:"""
         r"""(?![\d$]|[a-z-]++(?![^\s"']))""",
         "etcdctl --user root:X<12> get /", also=":"),
    SecretPattern("Value for a secret store", "--value",
         r"\s--value[ =]",
         "aws ssm put-parameter --name /db --type SecureString --value <12>",
         also="put-parameter|secret ",
         program=r"put-parameter(?=(?:[^\n;|&]|(?<=\\)\n){0,2000}?"
                 rf"(?:SecureString|--name[ =]\S{{0,200}}?{SECRET_NAME}))"
                 r"|secret (?:set|create)"),
    SecretPattern("Secrets Manager string", "--secret-",
         r"""\s--secret-(?:string|binary)[ =](?!["']?fileb?://)""",
         "aws secretsmanager create-secret --name db --secret-string <12>"),
    SecretPattern("Literal of a Kubernetes secret", "--from-literal",
         rf"\s--from-literal[ =]{OPENING_QUOTE}[\w.-]{{1,200}}+=",
         "kubectl create secret generic db --from-literal=dsn=<12>",
         also="create secret", program="create secret"),
    SecretPattern("Pair for a secret store", "kv put|kv patch|secrets set",
         rf"\s{OPENING_QUOTE}\w[\w.-]{{0,200}}+=(?!@)",
         "vault kv put secret/db dsn=<12>", also="=",
         program="(?:vault|bao) kv (?:put|patch)|secrets set"),
    SecretPattern("PowerShell secure string", "convertto-securestring",
         r"(?i)ConvertTo-SecureString(?: -(?:String|AsPlainText|Force)){0,3} (?!-)",
         "ConvertTo-SecureString '<12>' -AsPlainText -Force"),
    SecretPattern("Db2 login", "connect to ", r"connect to \S{1,80} user \S{1,80} using ++",
         "db2 connect to shop user me using <12>"),
    SecretPattern("Wi-Fi password", "nmcli ",
         r"\s(?:password|[\w-]{1,40}+\.psk) ++",
         "nmcli device wifi connect home password <12>", program="nmcli"),
    SecretPattern("Oracle login", "sqlplus|expdp|impdp|sqlldr|rman |sqlcl",
         rf"""[\s=]{OPENING_QUOTE}[\w$#]{{1,80}}+/"""
         r"""(?![\w/.-]{1,200}\.(?:sql|ctl|log|dmp|par|dat)\b)"""
         r"""(?P<secret>\\?"[^"\n]{1,200}+"|[^\s@"';|&/]++)""",
         "sqlplus -S scott/<12>@db", program="sqlplus|expdp|impdp|sqlldr|rman|sqlcl"),
    SecretPattern("Oracle connect", "connect |conn ",
         r"""(?i)\bconn(?:ect)? \w{1,80}+/(?P<secret>[^\s@"';/]{1,200}+)@\w""",
         "connect scott/<12>@db", also="@"),
    SecretPattern("Redis ACL user", "acl setuser",
         rf"(?i)\s\\?{OPENING_QUOTE}>(?=\S)(?![&/])",
         "redis-cli ACL SETUSER app on '><12>' +@all", program="(?i:acl setuser)"),
)

PRIVATE_KEY = SecretPattern(
    "Private key block", "private key",
    r"PRIVATE KEY(?: BLOCK)?-----",  # Only the marker: matches.py finds the body.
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
