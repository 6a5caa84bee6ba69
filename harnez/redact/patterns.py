"""Secrets that are known by what stands around them: a header, a URL, a program's option."""

from __future__ import annotations


class SecretPattern:
    """One kind of secret.

    The secret is the `secret` group of `regex`. Without such a group it is the value that
    follows the match, up to the quote in the `quote` group if the match opened one.
    A `program` confines the pattern to the commands that it starts.

    `triggers` and `also` each list substrings of the lower-cased text, split by "|". The pattern
    is compiled only when one of each is present.

    In `sample`, `<20>` stands for 20 random letters and digits, and `<x20>`, `<u20>` and `<d20>`
    for hexadecimal, upper-case and decimal ones. The tests fill them in.
    """

    __slots__ = ("also", "name", "program", "regex", "sample", "triggers")

    def __init__(
        self, name: str, triggers: str, regex: str, sample: str, also: str = "", program: str = ""
    ) -> None:
        self.name = name
        self.triggers = triggers.split("|")
        self.regex = regex
        self.sample = sample
        self.also = also.split("|")
        self.program = program


_ASSIGNS = r"""\\?["']?\]?[ \t]{0,8}(?:=>|[:=])[ \t]{0,8}"""
_OPENING_QUOTE = r"""(?P<quote>\\?["'])?"""
_USER = rf"""{_OPENING_QUOTE}[^\s:"';|&]{{0,200}}+(?:["']:|:(?!//))"""
_SCHEME = r"(?:bearer|basic|token|bot|negotiate|ntlm|api-?key|key|ssws|splunk|oauth|dpop)"
_READS_SECRET = (
    r"--password-stdin|--with-token|--passphrase-fd|\bsudo (?:-\w+ ){0,3}-\w{0,3}S|\bchpasswd"
    r"|\bpasswd --stdin|\bsecret (?:set|put|create)\b"
)
_READER_TRIGGERS = "-stdin|--with-token|--passphrase-fd|sudo -|chpasswd|secret "

# fmt: off
PRIVATE_KEY = SecretPattern(
    "Private key block", "private key",
    r"PRIVATE KEY(?: BLOCK)?-----",  # Only the marker: private_keys.py finds the body.
    "-----BEGIN RSA {0}-----\n<64>\n<64>\n<10>==\n-----END RSA {0}-----".format("PRIVATE KEY"),
    also="-----")

CONTEXT_PATTERNS = (
    PRIVATE_KEY,
    SecretPattern("Password in a URL", "://",
         r"""://[^\s:/"'\[]{0,200}+:(?!\d+[/?#,])"""
         r"""(?P<secret>(?:[^\s@"`:]|:(?!//))++(?:@[^\s@/?"'`,;|]*+){0,8})@(?!sha256:)""",
         "psql postgres://app:<12>@db.example.com:5432/app", also="@"),
    SecretPattern("Token as a URL's user", "://",
         r"://(?=[A-Za-z_-]{0,200}+\d)(?P<secret>[\w-]{20,}+)(?::[\w-]*+)?@",
         "git clone https://1<x39>@git.example.com/app.git", also="@"),
    SecretPattern("Password in a Go DSN", "@tcp(",
         r"""(?<![^\s"'=])[\w.-]++:(?P<secret>[^\s"']{1,200})@tcp\(""",
         "migrate -database 'app:<12>@tcp(db:3306)/app'"),
    SecretPattern("Authorization header", "authorization",
         rf"""(?i)authorization{_ASSIGNS}(?:f?\\?["'])?(?:{_SCHEME}[ \t]++|(?=[\w+/=.-]{{8}})"""
         r"""(?![a-z]++(?:[ .,(\n]|$))(?!AWS4-))(?!tokens?\b)""",
         "curl -H 'Authorization: Basic <22>==' localhost"),
    SecretPattern("Digest authentication", "digest ",
         r"""\bresponse=\\?"?(?P<secret>[0-9a-f]{32,}+)""",
         'Authorization: Digest username="me", response="<x32>"', also="response="),
    SecretPattern("Secret in a sentence", "password is |token is |key is |key provided: ",
         r"(?i)(?:password|token|api key)(?: is| provided:) [\"'`]?(?=[a-z_-]{0,80}+\d)"
         r"(?P<secret>[\w@#%^*+=/-]{6,}+)",
         "the password is 7<12>"),
    SecretPattern("Bearer token", "bearer ",
         r"(?i)\bbearer (?=[a-z._~+/-]{0,200}+\d)(?P<secret>[\w.~+/-]{12,}+=*)",
         "401 for Bearer 7<30>"),
    SecretPattern("Cookie header", "cookie",
         rf"""(?i)cookie{_ASSIGNS}(?:\\?["'])?(?P<secret>[\w.%-]{{1,200}}+="""
         r"""(?:[^\s"'`;\\]|; ?(?=[\w.%-]{1,200}+=)|(?<==)"[^\s"]++")*+)""",
         "curl -H 'Cookie: theme=dark; sid=<24>' localhost", also="="),
    SecretPattern("curl cookies", "curl",
         rf"""\s(?:-b|--cookie)[ =]{_OPENING_QUOTE}[\w.%-]{{1,200}}+=""",
         "curl -b 'sid=<24>; csrf=<12>' localhost", also=" -b|--cookie", program="curl"),
    SecretPattern("curl -u", "curl",
         rf"\s(?:-[sSLfkiIv]{{0,6}}[uU] *+|--(?:proxy-)?user[ =]){_USER}",
         "curl -s -u admin:<12> localhost",
         also="-u|su |lu |fu |ku |iu |vu |-proxy-user", program="curl"),
    SecretPattern("Key as curl's user", "curl",
         r"""\s(?:-u|--user) ["']?(?P<secret>[\w-]{16,}+):(?![^\s"'])""",
         "curl -u <24>: localhost", also=" -u |--user ", program="curl"),
    SecretPattern("vault login", "vault login ",
         r"\bvault login (?=[\w.-]{20})(?!-)",
         "vault login s.<24>"),
    SecretPattern("HTTPie -a", "http |https |xh ",
         rf"\s(?:-a +|--auth[ =]){_USER}",
         "http -a admin:<12> localhost", also=" -a |--auth", program="https?|xh"),
    SecretPattern("mysql -p", "mysql|mariadb",
         r"\s-p(?!\d+:\d|(?:rint0?|erm|ath|rune)\b)",
         "mysql -u root -p<12> app", also=" -p", program=r"(?:mysql|mariadb)[a-z-]{0,12}"),
    SecretPattern("sshpass -p", "sshpass",
         r"\bsshpass(?: +-[ve])* +-p *+",
         "sshpass -p <12> ssh -p 22 host"),
    SecretPattern("login -p", " login",
         r"\s-p[ =]*+",
         "docker login -u me -p <12> registry.example.com", also=" -p",
         program="(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|oc|cf) login"),
    SecretPattern("mongosh, twine -p", "mongo|twine",
         r"\s-p *+(?![\d.]+:\d)",
         "mongosh -u root -p <12>", also=" -p",
         program="mongo(?:sh|dump|restore|export|import)?|twine"),
    SecretPattern("redis-cli -a", "-cli ",
         r"(?:\s-a|\s(?i:auth)) ++",
         "redis-cli -h cache -a <12> ping", also=" -a | auth ", program="(?:redis|valkey)-cli"),
    SecretPattern("sqlcmd, zip -P", "sqlcmd|zip ",
         r"\s-P *+",
         "unzip -P <12> backup.zip", also=" -p", program="sqlcmd|(?:un)?zip"),
    SecretPattern("7z, rar -p", "7z|rar ",
         r"\s-p",
         "7z x -p<12> backup.7z", also=" -p", program="7z[az]?|(?:un)?rar"),
    SecretPattern("LDAP -w", "ldap",
         r"\s-w *+",
         "ldapsearch -D cn=admin -w <12>", also=" -w", program="ldap[a-z]{3,8}"),
    SecretPattern("smbclient -U", "smbclient",
         rf"""\s(?:-U *+|--user[ =]){_OPENING_QUOTE}[^\s%"']{{1,200}}+%""",
         "smbclient //files/share -U me%<12>", also="%", program="smbclient"),
    SecretPattern("ssh-keygen passphrase", "ssh-keygen",
         r"\s-[NP] *+",
         "ssh-keygen -t ed25519 -N <12>", also=" -n| -p", program="ssh-keygen"),
    SecretPattern("htpasswd -b", "htpasswd -",
         r"\bhtpasswd(?: -\w++(?: \d++)?){1,4} (?:\S{0,200}[./]\S{0,200} )?[\w@-]++ (?=\S)",
         "htpasswd -bc .htpasswd admin <12>"),
    SecretPattern("openssl passphrase", "openssl",
         rf"\s(?:-pass(?:in|out|word)? {_OPENING_QUOTE}pass:|-k )",
         "openssl rsa -passin pass:<12> -in key.pem", also="pass:| -k ", program="openssl"),
    SecretPattern("gh secret set", "gh secret set",
         r"\s(?:-b *+|--body[ =])",
         "gh secret set DEPLOY --body <12>", program="gh secret set"),
    SecretPattern("Secret piped to a program", _READER_TRIGGERS,
         r"""\b(?:echo|printf)(?: -[neE]{1,2})?(?: ["']?%s(?:\\n)?["']?)? ++"""
         r"""(?=(?:'[^']{0,4000}+'|"[^"]{0,4000}+"|[^\s|]{1,400}+)[\s\\]{0,40}\|"""
         rf"(?:[^\n|;&]|(?<=\\)\n){{0,300}}?(?:{_READS_SECRET}))",
         "echo <12> | docker login -u me --password-stdin", also="echo|printf"),
    SecretPattern("Secret in a here-string", "<<<",
         rf"(?:{_READS_SECRET})[^\n|;&<]{{0,300}}+<<< *+",
         "gh auth login --with-token <<< <20>", also=_READER_TRIGGERS),
    SecretPattern("SQL password", "identified |password '|password \\'|password \"",
         r"""(?i)\b(?:identified(?: with \w++)? by|(?:with|encrypted|login"""
         r"""|(?:user|role) \S{1,80}) password) (?=\\?["'])""",
         """psql -c "ALTER USER app WITH PASSWORD '<12>'" app"""),
    SecretPattern(".netrc password", "login ",
         r"(?<![\w-])(?:machine \S{1,200}|default)\s++login \S{1,200}\s++password ",
         "machine example.com login me password <12>", also="password "),
    SecretPattern("XML element", "</",
         r"(?i)<[\w:-]{0,40}(?:password|passphrase|secret|token|api-?key)>(?P<secret>[^<\n]++)</",
         "<password><12></password>", also="password>|passphrase>|secret>|token>|key>"),
    SecretPattern("YAML block", "\n ",
         r"(?i)(?:password|secret|token|(?:api|access|secret)_?key): [|>][+-]?\r?\n"
         r"(?P<secret>(?P<indent> ++)[^\n]++(?:\n(?P=indent)[^\n]++)*)",
         "password: |\n  <12>\nuser: me", also="password:|secret:|token:|key:"),
    SecretPattern("Name and value pair", "value",
         r"""(?i)(?:password|secret|token|(?:api|access|secret)_?key)["']?,?\s{1,80}+"""
         rf"""["']?value{_ASSIGNS}""",
         "- name: DB_PASSWORD\n  value: <12>", also="password|secret|token|key"),
    SecretPattern("Setting given as two words", " set |env |config ",
         r"(?i)\b(?:set(?:env)?|env|config)(?: -[\w-]{1,20}){0,3} \S{0,200}?"
         r"(?:password|requirepass|secret|token(?:\.\w++)?|(?:api|access|secret)[_-]?key) ++"
         r"(?![a-z]{1,9} [a-z]|-)",
         "aws configure set aws_secret_access_key <40>",
         also="password |pass |secret |token |token.|key "),
)
# fmt: on
