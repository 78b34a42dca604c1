//! The labelled sets of secrets and innocents. Their values are made from a seed, so that no file
//! here holds anything that looks like a real secret.

pub const SECRETS: &str = include_str!("secrets.txt");
pub const INNOCENTS: &str = include_str!("innocents.txt");

pub struct Sample {
    /// The line of the sample set that this sample was made from.
    pub form: &'static str,
    pub text: String,
    /// Empty in a sample that has no secret.
    pub secret: String,
}

impl Sample {
    /// Whether no six characters in a row of the secret are left in `stored`.
    pub fn is_caught_in(&self, stored: &str) -> bool {
        let rest = self.text.replace(&self.secret, "");
        let mut pieces = (6..=self.secret.len()).map(|end| &self.secret[end - 6..end]);
        pieces.all(|piece| !stored.contains(piece) || rest.contains(piece))
    }
}

pub fn samples(set: &'static str, seed: u64) -> Vec<Sample> {
    let mut random = fastrand::Rng::with_seed(seed);
    let forms = set
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    forms.map(|form| sample(form, &mut random)).collect()
}

fn sample(form: &'static str, random: &mut fastrand::Rng) -> Sample {
    let lines = form.split(r"\\n").map(|part| part.replace(r"\n", "\n"));
    let unescaped = lines.collect::<Vec<_>>().join(r"\n");
    let mut text = String::new();
    for (index, part) in unescaped.split(['‹', '›']).enumerate() {
        match index % 2 {
            0 => text.push_str(part),
            _ => text.push_str(&value(part, random)),
        }
    }
    Sample {
        form,
        secret: text.split(['«', '»']).nth(1).unwrap_or_default().to_owned(),
        text: text.replace(['«', '»'], ""),
    }
}

fn value(spec: &str, random: &mut fastrand::Rng) -> String {
    const DIGITS: &str = "0123456789";
    const CAPITALS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const WORDS: [&str; 6] = ["hunter", "Summer", "letmein", "Falcon", "tulip", "Oslo"];
    let Some((kind, length)) = spec.split_at_checked(1) else {
        return String::new();
    };
    let letters = CAPITALS.to_owned() + &CAPITALS.to_lowercase();
    let alphabet = match kind {
        "a" => letters + DIGITS,
        "b" => letters + DIGITS + "+/",
        "s" => letters + DIGITS + "-_",
        "p" => letters + DIGITS + "!@#$%^&*",
        "u" => CAPITALS.to_owned() + DIGITS,
        "h" => DIGITS.to_owned() + "abcdef",
        "d" => DIGITS.to_owned(),
        "l" => letters,
        "w" => return WORDS[random.usize(..WORDS.len())].to_owned() + &value("d4", random),
        "i" => {
            return ["h8", "h4", "h4", "h4", "h12"]
                .map(|part| value(part, random))
                .join("-");
        }
        _ => panic!("{spec} is no kind of value"),
    };
    (0..length.parse().unwrap())
        .map(|_| char::from(alphabet.as_bytes()[random.usize(..alphabet.len())]))
        .collect()
}
