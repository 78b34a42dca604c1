//! The tables that say which values are secret by where they stand. `docs/privacy.md` explains
//! them. Words are in lower case, and match in any.

/// What a name or a word says of the value that goes with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    /// A person may have chosen the value, so it can look like a word.
    Password,
    /// A program made the value.
    Token,
    /// The word has many other meanings.
    Weak,
}

/// How a value is tied to its cue, the closest tie first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// Plainly a literal: `NAME=value`, `name: "value"` or `--name value`.
    Literal,
    /// Possibly code: `name = value`.
    Assigned,
    /// Stated in a sentence: "the password for staging is value".
    Said,
    /// One of the next few words after the cue.
    Near,
}

/// How much a value must look like a secret, the loosest test first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// Anything but a placeholder or a reference.
    Anything,
    /// Mixed, a long number or a string of words, as people's passwords are.
    Chosen,
    /// Letters mixed with digits or symbols, other than a technical term.
    Mixed,
    /// Not readable as words, and at least this many characters long.
    Random(usize),
    /// Random, and not in the form of a commit hash, a UUID or a prefixed ID.
    Unexplained(usize),
}

/// Returns what a value must look like to be masked, or `None` if it never is.
pub fn look_needed(cue: Cue, tie: Tie) -> Option<Look> {
    Some(match (cue, tie) {
        (Cue::Password, Tie::Literal) => Look::Anything,
        (Cue::Password, Tie::Assigned | Tie::Said) => Look::Chosen,
        (Cue::Password, Tie::Near) => Look::Unexplained(12),
        (Cue::Token, Tie::Literal | Tie::Assigned) => Look::Mixed,
        (Cue::Token, Tie::Said) => Look::Random(12),
        (Cue::Token, Tie::Near) => Look::Unexplained(20),
        (Cue::Weak, Tie::Literal | Tie::Assigned) => Look::Random(16),
        (Cue::Weak, Tie::Said) => Look::Random(20),
        (Cue::Weak, Tie::Near) => return None,
    })
}

/// Cues that match as a word or as a part of a name: `DB_PASS`, `dbPass`.
#[rustfmt::skip]
pub const CUES: &[(Cue, &[&str])] = &[
    (Cue::Password, &[
        "pass", "pw", "pwd", "passcode", "creds", "kennwort", "wachtwoord", "senha", "passe", "psk",
    ]),
    (Cue::Token, &["credential", "credentials", "bearer"]),
    (Cue::Weak, &[
        "key", "auth", "salt", "pepper", "sig", "signature", "appid", "sessionid", "phpsessid",
        "jsessionid", "cookie", "pat", "login",
    ]),
];

/// Cues that also match at the end of a longer word: `PGPASSWORD`.
#[rustfmt::skip]
pub const CUE_ENDINGS: &[(Cue, &[&str])] = &[
    (Cue::Password, &[
        "password", "passwd", "passphrase", "passwort", "storepass", "keypass", "sshpass",
        "requirepass", "passin", "passout",
    ]),
    (Cue::Token, &["token", "secret", "apikey", "accesskey", "secretkey", "privatekey"]),
];

/// Cues outside ASCII, which match exactly as written.
#[rustfmt::skip]
pub const CUES_IN_OTHER_SCRIPTS: &[(Cue, &[&str])] = &[
    (Cue::Password, &[
        "パスワード", "密码", "密碼", "비밀번호", "пароль", "Пароль", "contraseña", "Contraseña", "hasło",
    ]),
    (Cue::Token, &["トークン", "APIキー", "シークレット", "密钥", "令牌", "토큰", "токен", "Токен"]),
];

/// Cues that on their own too often mean something else, as in "tests pass". They count as weak
/// unless a user's name comes first.
pub const WEAK_ALONE: &[&str] = &["pass", "passe"];

/// Words that turn a following `key` into a [`Cue::Token`].
#[rustfmt::skip]
pub const SECRET_KEYS: &[&str] = &[
    "api", "access", "secret", "private", "account", "signing", "encryption", "master", "auth",
    "license", "licence", "admin", "service", "app", "client", "deploy", "subscription",
];

/// Words that give the cue after them another meaning.
#[rustfmt::skip]
pub const OTHER_MEANINGS: &[&str] = &[
    "public", "pub", "publishable", "primary", "foreign", "unique", "cache", "sort", "partition",
    "idempotency", "object", "s3", "row", "map", "lookup", "dedup", "host", "gpg", "design", "page",
    "next", "continuation", "max", "min", "eos", "bos", "pad", "unk", "unexpected", "cancellation",
    "---",
];

/// Words that, after a cue or before a value, show that the value only describes a secret.
#[rustfmt::skip]
pub const DESCRIBING: &[&str] = &[
    "file", "path", "dir", "url", "uri", "endpoint", "name", "id", "ids", "arn", "ref", "type",
    "kind", "format", "length", "len", "size", "count", "limit", "usage", "budget", "ttl", "expiry",
    "expires", "timeout", "header", "prefix", "field", "label", "prompt", "policy", "hash", "hasher",
    "algorithm", "digest", "fingerprint", "checksum", "sha", "commit", "version", "env", "var",
    "branch", "bug", "issue", "ticket", "test", "tests", "error", "pattern", "regex", "reset",
    "iterations", "rounds", "cost", "fix", "change",
];

/// Words that stand between a cue and its value in a sentence.
#[rustfmt::skip]
pub const LINKS: &[&str] = &[
    "is", "was", "be", "now", "are", "ist", "lautet", "es", "est", "=", "-", "->", "=>", "/", "—",
    "→",
];

/// Beginnings of the words after which "to" is a link as well.
pub const SETTING: &[&str] = &["set", "reset", "chang", "updat", "rotat", "switch"];

/// Words that follow a cue in code and prose without being its value.
#[rustfmt::skip]
pub const NOT_VALUES: &[&str] = &[
    "string", "str", "text", "bytes", "true", "false", "yes", "null", "none", "nil", "undefined",
    "required", "optional", "bool", "boolean", "any", "basic", "empty", "missing", "invalid",
    "expired", "unset", "redacted", "hidden", "value", "flag", "option", "options", "flags", "argument",
    "and", "the", "for", "with", "when", "was", "from", "instead", "changeme", "same-origin",
    "enabled", "disabled", "off", "always", "never", "auto", "development", "production",
];

/// Words that mark a value as a stand-in when they are one of its parts.
#[rustfmt::skip]
pub const STAND_INS: &[&str] = &["your", "example", "placeholder", "dummy", "fake", "here"];

/// Prefixes that form technical terms when digits follow: `sha256`, `argon2id`.
#[rustfmt::skip]
pub const TERMS: &[&str] = &[
    "sha", "md", "aes", "rsa", "rs", "hs", "es", "ps", "ed", "x", "p", "v", "secp", "curve", "chacha",
    "poly", "blake", "argon", "pbkdf", "pkcs", "base", "utf", "oauth", "fido", "tls", "http", "ipv",
    "rfc", "iso", "int", "uint", "float", "varchar", "python", "node", "win", "arm", "amd", "k", "e",
    "bcrypt", "scrypt",
];

/// How a flag holds a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The password follows with no space: `-pVALUE`.
    Attached,
    /// The password is the next argument.
    Next,
    /// The next argument is a user's name, this character and the password.
    AfterUser(char),
}

/// Rows of programs or subcommands, and flags that mean a password only to them.
#[rustfmt::skip]
pub const COMMANDS: &[(&[&str], &[&str], Argument)] = &[
    (&["mysql", "mysqldump", "mysqladmin", "mariadb", "7z", "sshpass"], &["-p"], Argument::Attached),
    (&["sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "login"], &["-p"], Argument::Next),
    (&["redis-cli", "valkey-cli"], &["-a", "--pass"], Argument::Next),
    (&["sqlcmd", "zip", "unzip", "mosquitto_pub", "mosquitto_sub"], &["-P"], Argument::Next),
    (&["ldapsearch", "ldapmodify", "ldapadd"], &["-w"], Argument::Next),
    (&["openssl"], &["-k"], Argument::Next),
    (&["ssh-keygen"], &["-N", "-P"], Argument::Next),
    (&["secret"], &["--body"], Argument::Next),
    (&["curl"], &["-u", "--user", "--proxy-user"], Argument::AfterUser(':')),
    (&["http", "https"], &["-a", "--auth"], Argument::AfterUser(':')),
    (&["smbclient"], &["-U"], Argument::AfterUser('%')),
];

/// Programs that read a password from their input, some only with a short flag. So does any command
/// that has a flag such as `--password-stdin`.
#[rustfmt::skip]
pub const READING_INPUT: &[(&str, Option<char>)] = &[
    ("sudo", Some('S')), ("htpasswd", Some('i')), ("su", None), ("passwd", None), ("chpasswd", None),
    ("smbpasswd", None), ("vncpasswd", None), ("kinit", None), ("cryptsetup", None), ("--with-token", None),
    ("--passphrase-fd", None),
];

/// Schemes that follow `Authorization:`, before the credentials.
pub const SCHEMES: &[&str] = &["bearer", "basic", "token", "apikey", "bot"];

/// Webhook URLs, whose last part is all that it takes to post.
pub const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/",
    "hooks.zapier.com/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
];
