//! A person's answers to the questions that an agent put with a tool.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::outcome::Outcome;
use super::values::{line, list, string, texts};
use crate::base::json;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    id: String,
    text: String,
}

/// Parses the questions in a call's input, which is a list of them or a single one.
pub fn questions(input: &Value) -> Vec<Question> {
    let asked = input
        .get("questions")
        .map_or(std::slice::from_ref(input), list);
    let question = |asked: &Value| Question {
        id: line(string(asked, "id")),
        text: line(
            asked["question"]
                .as_str()
                .unwrap_or(string(asked, "message")),
        ),
    };
    asked.iter().take(20).map(question).collect()
}

/// Pairs each answered question with its answer. Clients file an answer under the question's place,
/// its ID or its text, or give the only one in words.
pub fn answered(questions: &[Question], outcome: &Outcome) -> Vec<(String, String)> {
    let told = object_in(outcome.output);
    let filed: Vec<(String, &Value)> = match outcome.data.get("answers").or(told.get("answers")) {
        Some(Value::Object(answers)) => answers.iter().map(|(key, it)| (line(key), it)).collect(),
        Some(Value::Array(answers)) => (0..).map(|n: u32| n.to_string()).zip(answers).collect(),
        _ => {
            let leads = ["User selected: ", "User responded: "];
            let said = leads.iter().find_map(|it| outcome.output.strip_prefix(it));
            let pair = questions.first().zip(said);
            return Vec::from_iter(pair.map(|(asked, said)| (asked.text.clone(), line(said))));
        }
    };
    let pair = |(key, answer): (String, &Value)| {
        let by_place = || questions.get(key.parse::<usize>().ok()?);
        let question = questions.iter().find(|it| it.id == key).or_else(by_place);
        let chosen: Vec<&str> = texts(answer.get("answers").unwrap_or(answer)).collect();
        let question = question.map_or(key.clone(), |question| question.text.clone());
        (question, line(&chosen.join(", ")))
    };
    let pairs = filed.into_iter().map(pair);
    pairs.filter(|(_, answer)| !answer.is_empty()).collect()
}

/// Extracts the JSON object in `text`, which a client may have wrapped in a tag.
fn object_in(text: &str) -> Value {
    let object = || json::parse(text.get(text.find('{')?..=text.rfind('}')?)?).ok();
    object().unwrap_or_default()
}
