"""Secrets that a command takes by their position, as in `rabbitmqctl add_user NAME PASSWORD`."""

from __future__ import annotations

from harnez.redact.base import OPENING_QUOTE, PASSWORD_LIKE, SecretPattern

_WORD = r"""(?:'[^'\n]{0,200}+'|"[^"\n]{0,200}+"|[^\s;|&<>'"#-][^\s;|&<>]{0,200}+)"""
_FLAGS = r"(?: ++-[\w-][\w=.:/-]{0,80}+){0,8}+"
_NO_VALUE = r"[-#]|\d?[<>]"
# Unknown programs are matched only where a command starts and up to its end, to spare prose.
_COMMAND_START = (
    r"""(?:^|(?<=[;|&(]))[ \t]{0,20}+(?:\$ )?"""
    r"""(?!(?:git|gh|grep|rg|echo|cd|ls|cat|mv|cp) |[A-Z][a-z]|- )"""
    r"""(?:[\w./:=@~-]{1,80}+(?<!:) ++["']?){0,8}?(?:[\w./~-]{0,80}[/_:-])??"""
)
_PROSE_WORD = r"(?:for|to|with|via|on|in|and|or|the|is|as|of|page|form|flow|failed)"
_LAST_WORDS = rf"""(?={_WORD}(?: ++{_WORD})?{_FLAGS}(?: ++{_WORD})?[ \t]*+(?:$|[;|&)<>"'`]|\d>))"""
_HTPASSWD_FLAGS = r"(?: -\w++(?: \d++)?){1,4}+"
_HTPASSWD_PRINTS = r"(?: -\w++(?: \d++)?){0,3} -\w*n"  # And so takes no file.
_ACCOUNT_VERB = (
    r"(?i:log-?in|sign-?in|register|(?:add|create|new)[_-]?(?:(?:super)?user|admin|account)"
    r"|user[_: -]?(?:add|create)|users[: ](?:add|create)|passwd|user:password"
    r"|(?:set|change|reset)[\w-]{0,12}?password)"
)
_ACCOUNT_TRIGGERS = (
    "login |login.|log-in |signin |sign-in |register |adduser|add-user|add_user|createuser|"
    "create-user|create_user|superuser|newuser|new-user|new_user|useradd|user add|user-add|"
    "user_add|user:add|user create|user-create|user_create|user:create|users add|users create|"
    "users:|user:pass|passwd |-admin |_admin |account |-password|_password|setpassword|"
    "changepassword|resetpassword"
)


def _argument(name: str, triggers: str, command: str, before: int, sample: str) -> SecretPattern:
    """Make a pattern for the argument that follows `command` and `before` others."""
    skipped = rf"(?:{_FLAGS} ++{_WORD}){{{before}}}{_FLAGS}"
    regex = rf"(?<![\w.-])(?:{command}){skipped} ++(?!{_NO_VALUE})"
    return SecretPattern(name, triggers, regex, sample)


# fmt: off
POSITION_PATTERNS = (
    _argument("RabbitMQ user", "rabbitmqctl",
              r"rabbitmqctl(?: \S{1,80}+){0,4}? (?:add_user|change_password|authenticate_user)", 1,
              "rabbitmqctl add_user app <12>"),
    _argument("mysqladmin password", "mysqladmin", r"mysqladmin(?: \S{1,80}+){0,8}? password", 0,
              "mysqladmin -u root password <12>"),
    _argument("mosquitto_passwd -b", "mosquitto_passwd", r"mosquitto_passwd(?: -c)? -c?bc?", 2,
              "mosquitto_passwd -b passwords sensor <12>"),
    _argument("htpasswd -b", "htpasswd -", rf"htpasswd(?!{_HTPASSWD_PRINTS}){_HTPASSWD_FLAGS}", 2,
              "htpasswd -bc auth admin <12>"),
    _argument("htpasswd -nb", "htpasswd -", rf"htpasswd(?={_HTPASSWD_PRINTS}){_HTPASSWD_FLAGS}", 1,
              "htpasswd -nbBC 10 admin <12>"),
    _argument("MinIO alias", "alias set|host add", "mc(?:li)? (?:alias set|config host add)", 3,
              "mc alias set local http://localhost:9000 admin <12>"),
    _argument("MinIO user", "admin user add", "mc(?:li)? admin user add", 2,
              "mc admin user add local app <12>"),
    _argument("XMPP user", "ctl register", "(?:prosody|ejabberd)ctl register", 2,
              "prosodyctl register me example.com <12>"),
    _argument("System account", "net user|samba-tool|dscl |wpa_passphrase",
              r"net user(?= \S{1,80}+ [^/*])|samba-tool user (?:add|create)|dscl \S{1,80} -passwd"
              r"|wpa_passphrase", 1,
              "net user deploy <12> /add"),
    _argument("Password to hash or encrypt", "openssl passwd|mkpasswd|encrypt_string",
              r"(?:openssl passwd|mkpasswd)(?: -\w{1,4}+(?<!-m))?"
              r"(?: (?:-salt|-m|-S) \S{1,80}+){0,2}+"
              r"|encrypt_string(?: --(?:name|vault-[\w-]{1,20}) \S{1,200}+){0,3}+", 0,
              "openssl passwd -6 <12>"),
    _argument("Admin password", "-password ", r"set-initial-password|reset-admin-password", 0,
              "neo4j-admin dbms set-initial-password <12>"),
    _argument("Named secret", "secrets set|--secret",
              r"(?:user-secrets set|doppler secrets set|"
              r"config set(?=[^\n;|&]{0,400} --secret\b))(?! \S{1,200}=)", 1,
              "dotnet user-secrets set Db:Login <12>"),
    _argument("Poetry's repository login", "http-basic.", r"config http-basic\.\S{1,80}+", 1,
              "poetry config http-basic.private me <12>"),
    SecretPattern("Bundler's login for a host", "bundle config",
                  r"bundle config(?: set)?(?: --\w{1,10}+)? [\w:/-]{1,200}+\.[\w./-]{1,200}+ ++"
                  r"""["']?(?![a-z]{3,5}://|-)[^\s:"']{1,200}+:(?P<secret>[^\s"';|&]++)""",
                  "bundle config set --global gems.example.com me:<12>"),
    _argument("Bitwarden unlock", "bw unlock", "bw unlock(?! --password)", 0, "bw unlock <12>"),
    _argument("Db2 login", "connect to ", r"connect to \S{1,80} user \S{1,80} using", 0,
              "db2 connect to shop user me using <12>"),
    _argument("Cloud Foundry login", "cf auth ", "cf auth", 1, "cf auth admin <12>"),
    _argument("Windows share", "net use ", r"net use(?: \S{1,200}+){1,2}? /user:\S{1,80}+(?! /)", 0,
              "net use Z: //files/share /user:me <12>"),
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
    SecretPattern("Any add-user command with one argument", _ACCOUNT_TRIGGERS,
                  rf"(?m){_COMMAND_START}{_ACCOUNT_VERB}{_FLAGS} ++{OPENING_QUOTE}[\w.@-]{{1,80}}+:"
                  r"(?![/\s]|\d++(?!\w))",
                  "etcdctl user add root:X<12>", also=":"),
    SecretPattern("Any login or add-user command", _ACCOUNT_TRIGGERS,
                  rf"(?m){_COMMAND_START}{_ACCOUNT_VERB}(?:\.\w{{1,4}})?(?! {_PROSE_WORD} )"
                  rf"(?:{_FLAGS} ++{_WORD}){{1,2}}? ++(?!{_NO_VALUE}|\w{{1,80}}+=)"
                  rf"""(?=["']?{PASSWORD_LIKE}){_LAST_WORDS}""",
                  "./manage.sh add-user alice 7<12>"),
)
# fmt: on
