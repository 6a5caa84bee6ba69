"""Secrets that a program takes as an option's value, or on its standard input."""

from __future__ import annotations

from harnez.redact.base import OPENING_QUOTE, PASSWORD_LIKE, SECRET_NAME, SecretPattern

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

# fmt: off
OPTION_PATTERNS = (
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
         rf"""\s(?:-U *+|--user[ =]){OPENING_QUOTE}[^\s%"']{{1,200}}+%""",
         "smbclient //files/share -U me%<12>", also="%", program="smbclient"),
    SecretPattern("ssh-keygen passphrase", "ssh-keygen",
         r"\s-[NP] *+",
         "ssh-keygen -t ed25519 -N <12>", also=" -n| -p", program="ssh-keygen"),
    SecretPattern("openssl -k", "openssl", r"\s-k ",
         "openssl enc -aes256 -k <12>", also=" -k ", program="openssl"),
    SecretPattern("Password with its source", "pass:",
         rf"(?i:pass(?:in|out|word)?)[ =]{OPENING_QUOTE}pass:",
         "openssl rsa -passin pass:<12> -in key.pem"),
    SecretPattern("Any program's -p after a user", " -p | -w ",
         rf"""\s(?:-[uU]|--user(?:name)?)[ =]?\S{{1,80}}+(?: \S{{1,80}}+){{0,4}}? -[pPw] """
         rf"""(?=["']?{PASSWORD_LIKE})""",
         "app -u me -p 7<12>", also=" -u| --user"),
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
    SecretPattern("Database and account tools' -p",
         "cqlsh|cypher-shell|useradd|usermod|doveadm|influx|rabbitmqadmin|couchbase|security "
         "|supabase ",
         r"\s-p ++(?![\d.]++(?:[:\s]|$))",
         "useradd -m -p <12> deploy", also=" -p ",
         program=r"cqlsh|cypher-shell|user(?:add|mod)|doveadm|influx|rabbitmqadmin|couchbase-cli"
                 r"|supabase|security (?:create|unlock)-keychain"),
    SecretPattern("mosquitto, ipmitool, bcp -P", "mosquitto_|ipmitool|bcp |sql |security import",
         r"\s-P ++",
         "mosquitto_pub -u me -P <12> -t news", also=" -p ",
         program="mosquitto_[ps]ub|ipmitool|bcp|[iot]sql|security import"),
    SecretPattern("Keychain -w", "security add-",
         r"\s-w ++(?!-)",
         "security add-generic-password -a me -s app -w <12>", program="security"),
    SecretPattern("SNMP passphrase", "snmp", r"\s-[AXc] ++",
         "snmpwalk -v3 -u me -A <12> host", also=" -a | -x | -c ", program="snmp[a-z]{3,8}"),
    SecretPattern("Any Windows program's /p", " /p ", rf"""\s/[pP] (?=["']?{PASSWORD_LIKE})""",
         "signtool sign /f cert.pfx /p 7<12> app.exe"),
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
)
# fmt: on
