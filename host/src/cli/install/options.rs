//! The options that `install` gives the hooks. Each is one person's choice, so none goes into settings
//! that a team shares.

#[derive(Clone)]
pub struct HookOptions {
    pub dir: Option<String>,
    pub user: Option<String>,
    pub model: Option<String>,
    pub agent_turn: bool,
}

impl HookOptions {
    /// Parses the options from a hook's command line.
    pub fn of(words: &[String]) -> Self {
        let value = |flag: &str| {
            let joined = words
                .iter()
                .find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
            let apart = words
                .windows(2)
                .find(|pair| pair[0] == flag)
                .map(|pair| &*pair[1]);
            joined.or(apart).map(str::to_owned)
        };
        Self {
            dir: value("--dir"),
            user: value("--user"),
            model: value("--model"),
            agent_turn: words.iter().any(|word| word == "--agent-turn"),
        }
    }

    /// Formats those of the options that are global flags.
    pub fn flags(&self) -> Vec<String> {
        let named = [
            ("dir", &self.dir),
            ("user", &self.user),
            ("model", &self.model),
        ];
        let flags = named
            .into_iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        flags.collect()
    }

    /// Names the options, as in `--user and --model`. `None` if there are none.
    pub fn names(&self) -> Option<String> {
        let flags = self.flags();
        let names = flags.iter().filter_map(|flag| flag.split('=').next());
        let names: Vec<&str> = names
            .chain(self.agent_turn.then_some("--agent-turn"))
            .collect();
        (!names.is_empty()).then(|| names.join(" and "))
    }
}
