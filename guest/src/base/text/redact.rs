//! Finds secrets by their shape or by what they are assigned to. It is one pass by hand because the
//! component starts afresh on every call, and compiling patterns would cost more than the call.

use std::borrow::Cow;
use std::ops::Range;

const MASK: &str = "[REDACTED]";

/// This says how providers' keys begin, and how many more characters one has at least.
const KEY_PREFIXES: &[(&str, usize)] = &[
    ("sk-", 20),
    ("sk_live_", 10),
    ("sk_test_", 10),
    ("rk_live_", 10),
    ("rk_test_", 10),
    ("whsec_", 20),
    ("ghp_", 20),
    ("gho_", 20),
    ("ghu_", 20),
    ("ghs_", 20),
    ("ghr_", 20),
    ("github_pat_", 20),
    ("glpat-", 16),
    ("xoxa-", 10),
    ("xoxb-", 10),
    ("xoxp-", 10),
    ("xoxr-", 10),
    ("xoxs-", 10),
    ("xapp-", 16),
    ("AIza", 30),
    ("GOCSPX-", 20),
    ("ya29.", 20),
    ("hf_", 30),
    ("npm_", 30),
    ("pypi-", 40),
    ("gsk_", 30),
    ("xai-", 30),
    ("pplx-", 30),
    ("r8_", 30),
    ("dop_v1_", 30),
    ("shpat_", 30),
    ("SG.", 40),
    ("hvs.", 24),
    ("AGE-SECRET-KEY-", 30),
];

/// This says how names of secrets end, without their separators.
const PASSWORD_NAMES: &[&str] = &["password", "passwd", "passphrase", "pwd"];
const KEY_NAMES: &[&str] = &[
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "accountkey",
    "signingkey",
    "encryptionkey",
    "masterkey",
    "secretkeybase",
    "credential",
    "credentials",
    "authtoken",
];

/// This is what follows such a name in code and prose without being its value.
const NOT_VALUES: &[&str] = &[
    "string",
    "str",
    "text",
    "true",
    "false",
    "null",
    "none",
    "nil",
    "undefined",
    "required",
    "optional",
    "bool",
    "boolean",
    "any",
    "bearer",
    "basic",
    "empty",
    "missing",
    "invalid",
    "expired",
    "unset",
];

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut out = String::new();
    let mut copied = 0;
    let mut at = 0;
    let bytes = text.as_bytes();
    while at < bytes.len() {
        let length = run(bytes, at, is_word);
        if length == 0 {
            at += 1;
            continue;
        }
        match secret_at(text, at..at + length) {
            Some(secret) => {
                out.push_str(&text[copied..secret.start]);
                out.push_str(MASK);
                copied = secret.end;
                at = secret.end;
            }
            None => at += length,
        }
    }
    if copied == 0 {
        text.into()
    } else {
        (out + &text[copied..]).into()
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn run(bytes: &[u8], from: usize, keep: impl Fn(u8) -> bool) -> usize {
    bytes[from..].iter().take_while(|&&byte| keep(byte)).count()
}

fn secret_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    private_key(text, &word)
        .or_else(|| provider_key(text, &word))
        .or_else(|| url_password(text, &word))
        .or_else(|| webhook(text, &word))
        .or_else(|| command_password(text, &word))
        .or_else(|| authorization(text, &word))
        .or_else(|| assigned(text, &word))
}

fn private_key(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    if !text[word.clone()].ends_with("-----BEGIN") {
        return None;
    }
    let rest = &text[word.end..];
    let label = &rest[..run(rest.as_bytes(), 0, |byte| {
        byte == b' ' || byte.is_ascii_uppercase()
    })];
    if !label.contains("PRIVATE KEY") {
        return None;
    }
    // A key that was cut off has no last line, and runs to the end of the text.
    let last_line = rest.find("-----END").map(|at| at + "-----END".len());
    let end = last_line
        .and_then(|at| Some(at + rest[at..].find("-----")? + 5))
        .unwrap_or(rest.len());
    Some(word.end - "-----BEGIN".len()..word.end + end)
}

fn provider_key(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    let rest = &text[word.start..];
    // The middle of a dotted name was looked at with its beginning.
    if name.len() <= 4 && text[..word.start].ends_with('.') {
        return None;
    }
    let dotted = || {
        rest[..run(rest.as_bytes(), 0, |byte| is_word(byte) || byte == b'.')].trim_end_matches('.')
    };
    if name.len() >= 10 && name.starts_with("eyJ") && dotted().matches('.').count() >= 2 {
        return Some(word.start..word.start + dotted().len());
    }
    let upper = name
        .bytes()
        .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    if name.len() == 20 && upper && (name.starts_with("AKIA") || name.starts_with("ASIA")) {
        return Some(word.clone());
    }
    if name.len() < 12 && !rest[name.len()..].starts_with('.') {
        return None;
    }
    let (prefix, least) = KEY_PREFIXES
        .iter()
        .find(|(prefix, _)| rest.starts_with(prefix))?;
    let key = if prefix.ends_with('.') {
        dotted()
    } else {
        name
    };
    let body = key.get(prefix.len()..)?;
    // A name such as `sk-learn-model-selection-2` is short words; a key has a long random part.
    let random = body.split(['-', '_', '.']).any(|part| part.len() >= 16)
        || (body.contains(|c: char| c.is_ascii_digit())
            && body.contains(|c: char| c.is_ascii_uppercase()))
        || prefix.starts_with("xox");
    (body.len() >= *least && random).then(|| word.start..word.start + key.len())
}

fn url_password(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let rest = text[word.end..].strip_prefix("://")?;
    let authority = &rest[..run(rest.as_bytes(), 0, |byte| {
        byte > b' ' && !b"/\"'<>`".contains(&byte)
    })];
    let user_info = &authority[..authority.rfind('@')?];
    let start = user_info.find(':')? + 1;
    (!is_placeholder(&user_info[start..]))
        .then(|| word.end + 3 + start..word.end + 3 + user_info.len())
}

/// Gives the last part of such a URL is all that it takes to post.
fn webhook(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let rest = text[word.end..].strip_prefix("://")?;
    let hosts = [
        "hooks.slack.com/",
        "discord.com/api/webhooks/",
        "discordapp.com/api/webhooks/",
    ];
    let rest = hosts.iter().find_map(|host| rest.strip_prefix(host))?;
    let path = &rest[..run(rest.as_bytes(), 0, |byte| is_word(byte) || byte == b'/')];
    let key = path.rsplit('/').next()?;
    let end = text.len() - rest.len() + path.len();
    (key.len() >= 20).then(|| end - key.len()..end)
}

/// Finds `mysql -pPASSWORD` and `curl -u user:PASSWORD`. These flags mean other things to other
/// programs.
fn command_password(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    const REACH: usize = 200;
    let (programs, start): (&[&str], _) = match &text[word.clone()] {
        "-u" | "--user" if text[word.end..].starts_with([' ', '=']) => (&["curl"], word.end + 1),
        flag if flag.starts_with("-p") => (
            &["mysql", "mysqldump", "mysqladmin", "mariadb"],
            word.start + 2,
        ),
        _ => return None,
    };
    let before = &text[text.floor_char_boundary(word.start.saturating_sub(REACH))..word.start];
    let command = before.rsplit(['|', ';', '&']).next()?;
    if !command
        .split(|c: char| c.is_whitespace() || "`/(".contains(c))
        .any(|word| programs.contains(&word))
    {
        return None;
    }
    let mut start = start + usize::from(text[start..].starts_with(['"', '\'']));
    let argument = &text[start..text.floor_char_boundary(start + REACH)];
    let mut value = &argument[..run(argument.as_bytes(), 0, |byte| {
        byte > b' ' && !b"\"'`".contains(&byte)
    })];
    if programs == ["curl"] {
        let (user, password) = value.split_once(':')?;
        start = start + user.len() + 1;
        value = password;
    }
    (!is_placeholder(value)).then(|| start..start + value.len())
}

fn authorization(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let scheme = &text[word.clone()];
    let after_header = || {
        let before = text[..word.start].trim_end_matches([' ', ':', '"', '\'', '=']);
        ends_with(before, "authorization")
    };
    let named = |name: &str| scheme.eq_ignore_ascii_case(name);
    if !(named("bearer") || ((named("basic") || named("token")) && after_header()))
        || !text[word.end..].starts_with(' ')
    {
        return None;
    }
    let start = word.end + 1;
    let value = &text[start
        ..start
            + run(text.as_bytes(), start, |byte| {
                is_word(byte) || b".~+/=".contains(&byte)
            })];
    let value = value.trim_end_matches('.');
    (value.len() >= 8 && (after_header() || (value.len() >= 16 && looks_random(value))))
        .then(|| start..start + value.len())
}

fn ends_with(text: &str, end: &str) -> bool {
    let bytes = text.as_bytes();
    bytes.len() >= end.len()
        && bytes[bytes.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
}

/// Finds `NAME=value`, `"name": "value"`, `--name value` and "the password is value".
fn assigned(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    let after_name = text[word.end..].trim_start_matches(['"', '\'', '\\', '`', '*', ']']);
    let gap = after_name.trim_start_matches([' ', '\t']);
    let (sign, value) = ["=>", ":=", "=", ":", "is "]
        .into_iter()
        .find_map(|sign| Some((sign, gap.strip_prefix(sign)?)))
        .or_else(|| {
            (name.starts_with("--") && gap.len() < after_name.len()).then_some((" ", gap))
        })?;
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    let is_password =
        PASSWORD_NAMES.iter().any(|end| ends_with(&letters, end)) || ends_with(name, "_pass");
    if !(is_password || KEY_NAMES.iter().any(|end| ends_with(&letters, end)))
        || value.starts_with(['=', ':'])
    {
        return None;
    }
    let tight = sign == "=" && gap.len() == after_name.len() && !value.starts_with(' ');
    let value = value.trim_start_matches([' ', '\t', '\\']);
    let value = value.strip_prefix("** ").unwrap_or(value);
    let start = text.len() - value.len();
    if let Some(mark) = value.bytes().next().filter(|mark| b"\"'`".contains(mark)) {
        let length = run(value.as_bytes(), 1, |byte| byte != mark && byte != b'\n');
        let inside = value[1..=length].trim_end_matches('\\');
        let secret =
            is_password || (!inside.contains(' ') && (inside.len() >= 8 || looks_random(inside)));
        return (secret && !is_placeholder(inside)).then(|| start + 1..start + 1 + inside.len());
    }
    // Bounded, so that a long run of names and signs is not read once for each of them.
    let in_value =
        |byte: u8| byte > b' ' && !b"\"'`,;".contains(&byte) && (byte != b'&' || is_password);
    let up_to = |bytes: usize| {
        let length = run(&value.as_bytes()[..value.len().min(bytes)], 0, in_value);
        value[..value.floor_char_boundary(length)].trim_end_matches(['.', ')', '}'])
    };
    let bare = up_to(128);
    let is_code = bare.contains(['(', '[', '<']) && !(tight && looks_random(bare));
    let ends_line = value[bare.len()..]
        .trim_start_matches(' ')
        .chars()
        .next()
        .is_none_or(|c| c == '\n');
    let shouted = !name.contains(|c: char| c.is_ascii_lowercase());
    let secret = match sign {
        _ if tight => is_password || shouted || looks_random(bare),
        " " => is_password || looks_random(bare),
        ":" if is_password && ends_line => !bare.contains('.') || looks_random(bare),
        _ => bare.len() >= 6 && looks_random(bare),
    };
    (secret && !is_code && !is_placeholder(bare)).then(|| start..start + up_to(usize::MAX).len())
}

fn looks_random(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let one_word = value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)) || (one_word && value.len() >= 24)
}

/// Gives a variable, a path, a mask or a type: it points at a secret at most.
fn is_placeholder(value: &str) -> bool {
    let variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || name
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    });
    let path = ["/", "./", "../", "~/"]
        .iter()
        .any(|start| value.starts_with(start))
        && !value.contains(['+', '=']);
    value.len() < 3
        || variable
        || path
        || [
            "[REDACTED",
            "<",
            "{{",
            "***",
            "--",
            "process.env",
            "os.environ",
        ]
        .iter()
        .any(|start| value.starts_with(start))
        || NOT_VALUES
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word))
}
