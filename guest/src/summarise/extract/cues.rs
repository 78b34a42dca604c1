//! The words that show what a sentence is for, in English, German, French, Spanish, Portuguese,
//! Italian, Russian, Chinese, Japanese and Korean. Other languages go by shape alone.
//!
//! Cues are in lower case, between bars, and match whole words. One that starts with `, ` matches only
//! at the start of a clause.

use crate::base::text::is_unspaced;

/// A person asks outright that something be kept.
pub const KEEP: &str = ", remember|please remember|to remember|from now on|going forward|in future|in the future|\
    keep in mind|for the record|for future reference|, note that|, fyi|merk dir|ab jetzt|ab sofort|denk daran|\
    désormais|retiens|souviens toi|à partir de maintenant|recuerda|a partir de ahora|lembre|a partir de agora|\
    ricorda|d'ora in poi|запомни|отныне|记住|記住|以后|今后|覚えて|今後|기억해|앞으로";

/// A standing rule.
pub const RULE: &str = ", always|, never|and always|and never|but never|but always|we always|we never|we only|\
    you always|please always|please never|should always|should never|must always|must never|must not|must be|\
    don't ever|do not ever|i prefer|we prefer|, prefer|we use|we don't use|we do not use|, stop using|\
    , don't use|, do not use|not allowed|convention|immer|niemals|nie|toujours|jamais|siempre|nunca|sempre|\
    всегда|никогда|总是|始终|永远|必须|一律|禁止|常に|必ず|絶対|항상|절대|반드시";

/// An order to use one thing, which lasts if it is short.
pub const USE: &str =
    "use|only use|nimm|nutze|benutze|verwende|utilise|utilisez|usa|utiliza|используй|用|使用|改用";

/// A choice that is meant to last.
pub const SETTLED: &str = "we decided|i decided|we've decided|i've decided|we agreed|we chose|, decision|, decided|\
    let's use|let's go with|we'll use|we will use|we'll go with|we're going with|stick with|entschieden|\
    wir nehmen|décidé|decidimos|decidido|deciso|решили|决定|決定|ことにし|결정";

/// A choice or a correction about the work in hand.
pub const CHOICE: &str = "let's do|let's keep|go with|switch to|, not|we should|instead|rather than|i'd rather|\
    , don't|, do not|please don't|please do not|i don't want|we don't want|, avoid|, keep|please keep|\
    , leave|should stay|should not|shouldn't|must|no need to|statt|stattdessen|anstatt|bitte nicht|bitte kein|\
    bitte keine|sollten|au lieu|plutôt|il faut|en vez de|en lugar de|no uses|em vez de|invece|вместо|не надо|\
    не нужно|不要|别用|而不是|改成|ではなく|代わりに|ないで|使って|대신|하지 마";

/// How a correction starts, before its comma.
pub const OBJECTION: &str =
    "no|nope|wait|actually|wrong|correction|nein|non|não|нет|不对|不|いや|いいえ|違う|아니|아니요";

/// The list under such words is of things to be made, not of things that are.
pub const REQUIRING: &str = "should|must|needs to|need to|requirements|features|acceptance criteria";

/// How a person starts to correct their own words.
pub const APOLOGY: &str = "sorry|oops|my bad|my mistake|i meant";

/// What is turned down follows.
pub const REJECTING: &str = "instead of|rather than|not|stop using|don't use|do not use|never use|no longer use|\
    anstatt|statt|au lieu de|en vez de|en lugar de|em vez de|invece di|вместо";

/// Agreement with nothing added.
pub const ASSENT: &str = "yes|yeah|yep|yup|y|sure|ok|okay|please|go ahead|do it|do that|sounds good|let's do it|\
    let's do that|proceed|ja|oui|sí|si|sim|да|好|好的|是的|可以|はい|お願いします|네";

/// Words at a sentence's start that add nothing, when a comma or a space follows.
pub const LEAD: &str = "ok|okay|so|hmm|hm|well|oh|ah|yes|yeah|yep|thanks|thank you|also|and|but|now|then|actually|\
    alright|btw|by the way|fyi|please|just|hey|hi|hello|i think|i guess|maybe|one more thing|one last thing|\
    remember that|note that|keep in mind that|for the record|bitte|danke|merci|por favor|gracias|пожалуйста";

/// The same, but only before a comma, a colon or a dash.
pub const INTERJECTION: &str = "no|nope|wait|great|good|nice|cool|perfect|excellent|fine|right|sure|sorry|done|next|\
    first|finally|note|remember|important|remember this|good point|good catch|you're right|\
    you're absolutely right|got it|understood|to be clear|for clarity|in other words|in short|heads up|\
    reminder|ps|the catch|the twist|the thing is|nein|ja|gut|non|oui|sí|sim|não|нет|да|好|好的|不对|不|另外|いや|はい";

/// A request in the form of a question or a wish; the verb follows.
pub const ASKING: &str = "can you|could you|would you|will you|can we|could we|let's|lets|let us|i want you to|\
    i'd like you to|i would like you to|i need you to|go ahead and";

/// The same, later in a sentence or in another language.
pub const POLITE: &str = ", can you|, could you|so can you|and can you|would you mind|kannst du|könntest du|peux tu|\
    pourrais tu|puedes|podrías|puoi|можешь|帮我|もらえ";

/// Where the point of a rambling sentence starts.
pub const POINT: &str =
    "i want|i don't want|i'd like|i need|we need|we should|let's|can you|could you|please";

pub const COMMANDS: &str = "add|allow|apply|ask|bump|compare|describe|disable|drop|edit|enable|ensure|extract|\
    hand|handle|load|port|prepare|print|publish|rebase|retry|save|search|send|split|support|take|turn|undo|wire|analyze|analyse|build|change|check|clean|commit|convert|create|debug|delete|deploy|\
    document|explain|explore|figure|find|fix|generate|get|give|help|implement|improve|install|investigate|list|look|\
    make|merge|migrate|move|open|push|put|read|refactor|remove|rename|replace|research|revert|review|rewrite|run|\
    set|show|start|summarize|tell|test|try|update|upgrade|verify|write|i want|i need|i'd like|we need";

/// The verbs of a statement about how things are.
pub const STATIVE: &str = "is|are|has|have|runs|run on|run with|run in|run at|changes|uses|lives|live in|listens|means|requires|needs|expects|\
    takes|owns|belongs|points|expires|depends|supports|stores|holds|goes|happens|ships|costs|returns|ist|sind|\
    heißt|läuft|liegt|est|sont|s'appelle|tourne|écoute|es|son|está|se llama|é|se chama|è|si chiama|это|\
    называется|работает|находится|是|叫|位于|です|である|입니다|이다";

/// A report that something is wrong now, which is no lasting fact.
pub const TROUBLE: &str = "error|errors|fail|fails|failed|failing|broken|bug|crash|crashes|crashing|wrong|still|\
    stuck|not working|doesn't work|missing|seems|seem|weird|slow|flaky|currently|right now|fehler|kaputt|erreur|\
    falla|erro|ошибка|错误|报错|失败|エラー|失敗|오류";

/// A guess, or something made up for the sake of argument.
pub const HEDGE: &str = "might|maybe|perhaps|probably|possibly|potential|one option|i think|i guess|i believe|not sure|pretend|suppose|imagine|would|\
    could|vielleicht|peut être|quizás|talvez|forse|может|可能|也许|かも";

/// A start that leans on what came before.
pub const LEANING: &str = "it|it's|its|this|that|that's|these|those|they|they're|there|there's|here|here's|which|\
    what|why|how|where|when|if|you|you're|your|i|i'm|i've|das|ce|c'est|eso|这|那|これ|それ";

pub const CONDITION: &str =
    "if|when|unless|once|until|before|after|for|in|on|wenn|falls|si|quand|cuando|se|если";

/// An agent says what it is about to do.
pub const NARRATION: &str = "let me|let's|i'll|i will|i need to|i'm going to|i am going to|i should|i want to|i'm|i am|i see|i can see";

pub const EDITS: &str = "add|added|change|changed|create|created|export|fix|fixed|implement|implemented|modify|\
    modified|move|moved|refactor|remove|removed|rename|renamed|replace|replaced|rewrite|rewrote|update|updated";

/// An agent's choice, or the cause that it found.
pub const FINDING: &str = "i decided|i chose|i went with|i opted|we decided|we'll use|i'll use|i'll go with|, decision|\
    i switched|i kept|i used|i'm using|root cause|the cause|caused by|the problem is|the problem was|the issue is|\
    the issue was|the bug is|the bug was|the fix is to|the fix was to|turns out|, takeaway|, issue|, caveat|, gotcha|\
    , hiccup|ursache|entschieden|stattdessen|la cause|au lieu de|la causa|en lugar de|причина|вместо|原因|决定|\
    代わりに|원인";

/// Work that is left.
pub const UNFINISHED: &str = "not yet|still need|still needs|still fails|still failing|still open|remains to|\
    remaining|left to do|, todo|, to do|next step|next steps|follow up|, pending|i couldn't|i could not|i didn't|\
    i did not|i haven't|i have not|i wasn't able|unable to|untested|not tested|not run|you'll need to|\
    you need to|blocked|noch nicht|noch offen|nächste schritte|reste à|pas encore|todavía no|aún no|pendiente|\
    ainda não|non ancora|осталось|ещё не|尚未|还需要|还没|下一步|まだ|未対応|次のステップ|아직";

/// Politeness, and questions that ask nothing.
pub const PLEASANTRY: &str = "let me know|anything else|feel free|make sense|makes sense|what do you think|\
    hope this|happy to|how can i help|what would you like|sound good|sounds good|here's what|here is what|\
    here are|here's a|the following|as follows|good point|good catch|great question|you're right|\
    absolutely right|thank you|thanks|nice to meet|looks good|lgtm|apologies|i apologize";

/// A sentence that starts so is thanks to its end, unless another clause follows.
pub const THANKS: &str = "thanks for|thanks so much|thanks a lot|thanks again|thank you for|thank you so much|\
    thank you very much";

pub const PRAISE: &str = "exactly what i|good job|great job|great work|nice work|well done|very helpful|\
    really helpful|so helpful|incredibly helpful|really useful|very useful";

/// An agent offers to do something; the verb follows.
pub const OFFER: &str =
    "would you like me to|do you want me to|want me to|shall i|should i|shall we|should we";

/// Words that can go when room is short.
pub const PADDING: &str =
    "just|really|actually|basically|simply|successfully|please|very|quite|also|kindly|now";

pub const HANGING: &str = "the|a|an|and|or|of|to|by|for|in|on|with|that|as|from|its|their|so";

pub const ARTICLES: &str = "the|a|an";

/// A sentence, ready to be searched for cues.
pub struct Wording {
    /// In lower case, with `, ` before each clause and a space after each word.
    text: String,
    /// A bit for the first bytes of each word, which rules most cues out without a search.
    starts: [u64; 16],
}

fn bit(start: &[u8]) -> (usize, u64) {
    let byte = |place: usize| usize::from(start.get(place).copied().unwrap_or(b' '));
    let third = if byte(1) == usize::from(b' ') && byte(0) != usize::from(b',') { 0 } else { byte(2) };
    let hash = (byte(0) * 961 + byte(1) * 31 + third) % 1024;
    (hash / 64, 1 << (hash % 64))
}

impl Wording {
    pub fn of(sentence: &str) -> Self {
        let mut text = String::from(", ");
        for c in sentence.chars().chain([' ']) {
            let ends_clause = matches!(c, ',' | ';' | ':' | '—' | '(' | '，' | '、' | '：' | '；');
            match c {
                '\'' | '’' => text.push('\''),
                _ if c.is_alphanumeric() || c == '_' => text.extend(c.to_lowercase()),
                _ if !text.ends_with(' ') => text.push(' '),
                _ => {}
            }
            if ends_clause && !text.ends_with(", ") {
                text.push_str(", ");
            }
        }
        let mut starts = [0; 16];
        for (at, c) in text.char_indices() {
            if at == 0 || is_unspaced(c) || text.as_bytes()[at - 1] == b' ' {
                let (word, mask) = bit(&text.as_bytes()[at..]);
                starts[word] |= mask;
            }
        }
        Self { text, starts }
    }

    pub fn has(&self, cues: &str) -> bool {
        cues.split('|').any(|cue| {
            let (word, mask) = bit(cue.as_bytes());
            self.starts[word] & mask != 0
                && self.text.match_indices(cue).any(|(at, _)| self.is_whole(at, cue))
        })
    }

    pub fn starts_with(&self, cues: &str) -> bool {
        cues.split('|').any(|cue| self.text[2..].starts_with(cue) && self.is_whole(2, cue))
    }

    /// Whether it is made of these cues and nothing else.
    pub fn is_only(&self, cues: &str) -> bool {
        let mut rest = self.text.trim_matches([',', ' ']);
        while let Some(after) = after_cue(rest, cues) {
            rest = after.trim_start_matches([',', ' ']);
        }
        rest.is_empty()
    }

    fn is_whole(&self, at: usize, cue: &str) -> bool {
        cue.starts_with(is_unspaced)
            || ((at == 0 || self.text[..at].ends_with(' ')) && self.text[at + cue.len()..].starts_with(' '))
    }
}

/// What follows the longest of `cues` that `text` starts with, as whole words and in any case.
pub fn after_cue<'t>(text: &'t str, cues: &str) -> Option<&'t str> {
    let after = |cue: &str| {
        let mut chars = text.chars();
        let plain = |c: char| if c == '’' { '\'' } else { c.to_lowercase().next().unwrap_or(c) };
        let rest =
            cue.chars().all(|wanted| chars.next().map(plain) == Some(wanted)).then_some(chars.as_str())?;
        let is_joined = rest.starts_with(|c: char| c.is_alphanumeric() || "'’_-/".contains(c))
            || rest.strip_prefix('.').is_some_and(|more| more.starts_with(char::is_alphanumeric));
        (!is_joined).then_some(rest)
    };
    cues.split('|').filter_map(after).min_by_key(|rest| rest.len())
}

/// How many words name something in particular: figures, code, paths and proper nouns.
pub fn particulars(sentence: &str) -> usize {
    let is_particular = |(place, word): &(usize, &str)| {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_foreign = bare.contains(is_unspaced) && bare.contains(|c: char| c.is_ascii_alphabetic());
        let is_name = bare.chars().skip(usize::from(*place == 0)).any(char::is_uppercase)
            && !matches!(bare.split(['\'', '’']).next(), Some("I" | "OK"));
        is_foreign
            || is_name
            || word.starts_with(['`', '/'])
            || word.starts_with("--")
            || (bare.contains(|c: char| c.is_numeric() || "_/.@=".contains(c))
                && !matches!(bare, "e.g" | "i.e"))
    };
    sentence.split(' ').enumerate().filter(is_particular).count()
}

/// Its length in words, with two characters to a word in scripts that have no spaces.
pub fn length(sentence: &str) -> usize {
    let words =
        sentence.split(' ').filter(|word| word.contains(|c: char| c.is_alphanumeric() && !is_unspaced(c)));
    words.count() + sentence.chars().filter(|&c| is_unspaced(c)).count() / 2
}
